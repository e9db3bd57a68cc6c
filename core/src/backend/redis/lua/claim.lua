-- Comes first in the acquire script: between two holders, every microsecond counts.
-- An exclusive waiter that has been granted the lock needs none of what follows.
if ARGV[3] == 'exclusive' and ARGV[4] ~= '' and ARGV[5] ~= '' and redis.pcall('GET', KEYS[1]) == ARGV[5] then
  redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[4])
  return 1
end

