-- Comes before holds.lua in the release script. Most releases find nobody waiting, and defining
-- the functions that follow would be a third of their cost.
--
-- Deletes first: a server that is out of memory then still runs the rest.
local was_exclusive = value == ARGV[2] and value ~= ''
local head
if was_exclusive then
  redis.call('DEL', lock)
  head = KEYS[3] and redis.call('ZRANGE', KEYS[3], '0', '0')[1]
  if not head then return 1 end
  value = false
end

