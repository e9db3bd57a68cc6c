-- Issues the next fencing token, or raises the counter to one that a quorum chose.
local lock, counter = KEYS[1], KEYS[2]
local token, chosen = ARGV[2], tonumber(ARGV[4])
local DAY = 86400000

if redis.pcall('GET', lock) ~= token then return 0 end

local previous = tonumber(redis.call('GET', counter) or '') or 0
local number
if chosen then
  number = math.max(previous, chosen)
else
  -- The clock keeps the order once the counter has expired. Microseconds fit a double until 2255.
  local time = redis.call('TIME')
  number = math.max(previous + 1, tonumber(time[1]) * 1000000 + tonumber(time[2]))
end
redis.call('SET', counter, string.format('%.0f', number), 'PX', DAY)
return {'fence', number}
