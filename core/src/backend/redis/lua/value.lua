-- The start of every script: what the main key has.
--
-- A lease is milliseconds, or '' for none. ARGV[1] is the caller's clock, for the queue.
local lock = KEYS[1]

-- false when free, and '' for a key of another type.
local value = redis.pcall('GET', lock)
if type(value) == 'table' then
  if not value.err:find('WRONGTYPE') then return value end
  value = ''
end

