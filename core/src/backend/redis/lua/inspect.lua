if not value then return 0 end
return {'holder', redis.call('PTTL', lock), names_group() and '' or value}
