-- `how` is 'verify', 'at-least' or 'exactly'.
local token, wanted, how, lease = ARGV[2], ARGV[3], ARGV[4], ARGV[5]

-- On a node that missed its promotion, a writer is only a reader.
local mode = holds(token)
if not mode or (wanted == 'exclusive' and mode ~= wanted) then return 0 end
if how == 'verify' then return 1 end

if how == 'at-least' then lease = longer(lease, remaining(token)) end
if mode ~= 'exclusive' then
  admit(token, mode, lease)
elseif lease == '' then
  redis.call('PERSIST', lock)
else
  redis.call('PEXPIRE', lock, lease)
end
return 1
