if not value then return 0 end
return {'holder', redis.call('PTTL', lock), group() and '' or value}
