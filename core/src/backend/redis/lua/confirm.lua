-- Follows value.lua. The claim of a waiter that has already entered on its grant. It never takes a
-- free key: that would hide a gap in which another holder may have been inside.
local token, ticket, lease = ARGV[2], ARGV[3], ARGV[4]

if value ~= ticket then return value == token and 1 or 0 end
if redis.pcall('SET', lock, token, 'PX', lease).err then
  -- A server that is out of memory lets a script go on once it has written.
  redis.call('PEXPIRE', lock, lease)
  redis.call('SET', lock, token, 'PX', lease)
end
return 1
