-- For tests: ends the leases of the given holders, as time would.
local value = redis.call('GET', KEYS[1]) or ''
for _, id in ipairs(ARGV) do
  if value == id then redis.call('DEL', KEYS[1]) end
  redis.call('ZADD', KEYS[2], 'XX', 1, id)
end
if value:find('^~distlock~') and redis.call('ZCOUNT', KEYS[2], 2, '+inf') == 0 then
  redis.call('DEL', KEYS[1], KEYS[2])
end
return 1
