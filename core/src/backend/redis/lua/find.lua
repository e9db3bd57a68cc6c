local token, successor, lease = unpack(ARGV, 2)

if names_group() and not members then return redis.error_reply('TRYAGAIN the slot is moving') end

local mode = holds(token)
if not mode or (successor ~= token and holds(successor)) then return 0 end

if successor ~= '' then
  replace(token, successor, mode, lease)
  token = successor
end
return {mode, tonumber(remaining(token)) or -1}
