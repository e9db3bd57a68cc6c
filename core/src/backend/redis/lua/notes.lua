-- Reads who holds a lock, and keeps its note. It never changes the lock, whose keys lock.lua describes.
-- 'inspect' also works with only the main key.
--
-- A note is "SINCE KIND LENGTH " and then a token of that length and a text. SINCE is when the hold began.
-- KIND is 'g' for a generated token, which names one hold. With 'c', a chosen one, a later hold may have the
-- same token; so that note counts only while it expires together with the lease.
local lock, members, queue, waiters, note = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local operation, token, caller_time = ARGV[1], ARGV[2], ARGV[3]
local SAME_EXPIRY, DAY = 10, 86400000
-- Only so many waiters are checked for life, so that a long queue cannot hold the server up.
local CHECKED_WAITERS = 200

-- What the main key has: false when it is free, and '' for a key of another type.
local value = redis.pcall('GET', lock)
if type(value) == 'table' then
  if not value.err:find('WRONGTYPE') then return value end
  value = ''
end
local is_group = value and value:sub(1, 10) == '~distlock~'

-- false where the user lacks the right, or the key has another type.
local function try(...)
  local reply = redis.pcall(...)
  return not (type(reply) == 'table' and reply.err) and reply
end

local clock
local function now()
  if not clock then
    local time = try('TIME')
    clock = time and tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000) or tonumber(caller_time)
  end
  return clock
end

-- The milliseconds that a holder has left, -1 for no limit, or nil if it holds nothing.
local function lease_of(holder)
  if value == holder then return redis.call('PTTL', lock) end
  local ends = is_group and try('ZSCORE', members, holder)
  if not ends then return nil end
  if ends == 'inf' or tonumber(ends) == math.huge then return -1 end
  return tonumber(ends) > now() and tonumber(ends) - now() or nil
end

-- The token, the start and the text, if the note describes a hold that still lasts.
local function read_note()
  local stored = note and try('GET', note) or ''
  local since, kind, length, start = stored:match('^(%d+) (%a) (%d+) ()')
  if not since then return end
  local holder = stored:sub(start, start + tonumber(length) - 1)
  local left = lease_of(holder)
  if left and (kind == 'g' or (left >= 0 and math.abs(left - redis.call('PTTL', note)) <= SAME_EXPIRY)) then
    return holder, tonumber(since), stored:sub(start + tonumber(length))
  end
end

if operation == 'inspect' then
  if not value then return 0 end
  -- The same test for an application's data as in lock.lua's 'break'.
  if value == '' then
    local kind, left = redis.call('TYPE', lock).ok, redis.call('PTTL', lock)
    if kind ~= 'string' and (left < 0 or (kind ~= 'hash' and kind ~= 'zset')) then return {'data', left, kind} end
  end

  local waiting = queue and try('ZCARD', queue) or 0
  for _, ticket in ipairs(waiting > 0 and try('ZRANGE', queue, 0, CHECKED_WAITERS - 1) or {}) do
    local deadline = tonumber((try('HGET', waiters, ticket) or ''):match('^%d+') or '')
    if not deadline or deadline < now() then waiting = waiting - 1 end
  end

  local _, since, text = read_note()
  local held = since and math.max(now() - since, 0) or -1
  return {'holder', redis.call('PTTL', lock), is_group and '' or value, waiting, held, text or ''}
end

if operation == 'write-note' then
  local kind, held, text = ARGV[4], tonumber(ARGV[5]), ARGV[6]
  -- Without an expiry, nothing tells two holds of a chosen token apart.
  local left = lease_of(token)
  if not left or left == 0 or (left < 0 and kind == 'c') then return 0 end

  -- A group shows one member, for as long as that holds.
  local noted = read_note()
  if noted and noted ~= token then return 0 end

  local head = string.format('%.0f %s %.0f ', now() - held, kind, #token)
  redis.call('SET', note, head .. token .. text, 'PX', string.format('%.0f', left < 0 and DAY or left))
  return 1
end

-- Removes the token's note, or one that describes no hold.
if operation == 'remove-note' then
  local noted = read_note()
  if not noted or noted == token then redis.call('DEL', note) end
  return 1
end
