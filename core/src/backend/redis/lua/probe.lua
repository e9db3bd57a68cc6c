-- Runs once on each connection. Before 5.0, a script could not write after TIME.
-- Every server with `setresp` is newer, and its user may have no right to INFO.
local info = not redis.setresp and redis.pcall('INFO', 'server')
local version = type(info) == 'string' and info:match('redis_version:([0-4]%.[%d.]+)')
if version then
  return redis.error_reply('UNSUPPORTED this is Redis ' .. version .. ', and locks need 5.0 or later')
end
return 1
