-- Comes before holds.lua in the acquire script: between two holders, every microsecond counts.
-- An exclusive waiter that has been granted the lock needs none of what follows.
if value == ARGV[5] and value ~= '' and ARGV[3] == 'exclusive' and ARGV[4] ~= '' then
  redis.call('SET', lock, ARGV[2], 'PX', ARGV[4])
  return 1
end

