-- Reads the record of once(), or writes or removes it unless a later one is there. An empty token needs no hold.
local lock, key = KEYS[1], KEYS[2]
local operation, token, life, record = ARGV[1], ARGV[2], ARGV[4], ARGV[5]

if operation == 'read-record' then return redis.call('GET', key) end
if token ~= '' and redis.pcall('GET', lock) ~= token then return 0 end

local function version(text)
  return type(text) == 'string' and tonumber(text:match('^once1 (' .. ('%d'):rep(16) .. ')') or '') or 0
end

local stored = redis.pcall('GET', key)
if stored ~= record and version(stored) >= version(record) then return 0 end

if operation == 'remove-record' then
  redis.call('DEL', key)
elseif life == '' then
  redis.call('SET', key, record)
else
  redis.call('SET', key, record, 'PX', life)
end
return 1
