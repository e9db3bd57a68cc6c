-- Follows holds.lua or notes.lua in the scripts that look at a key which may be anyone's.
-- Lock libraries store a string, or a hash or sorted set that expires. The rest is an application's data.
if value == '' then
  local kind, left = redis.call('TYPE', lock).ok, redis.call('PTTL', lock)
  if kind ~= 'string' and (left < 0 or (kind ~= 'hash' and kind ~= 'zset')) then return {'data', left, kind} end
end

