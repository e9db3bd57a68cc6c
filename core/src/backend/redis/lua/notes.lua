-- Follows value.lua in the scripts that read or write a lock's note. It writes nothing, and needs only the main key.
--
-- A note is "SINCE KIND LENGTH " and then a token of that length and a text. SINCE is when the hold began.
-- KIND is 'g' for a generated token, which names one hold. With 'c', a chosen one, a later hold may have the
-- same token; so that note counts only while it expires together with the lease.
local members, note, queue, waiters = KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local SAME_EXPIRY = 10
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
    clock = time and tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000) or tonumber(ARGV[1])
  end
  return clock
end

-- The milliseconds that a holder has left, -1 for no limit, or nil if it holds nothing.
local function lease_of(token)
  if value == token then return redis.call('PTTL', lock) end
  local ends = is_group and try('ZSCORE', members, token)
  if not ends then return nil end
  if ends == 'inf' or tonumber(ends) == math.huge then return -1 end
  return tonumber(ends) > now() and tonumber(ends) - now() or nil
end

-- The token, the start and the text, if the note describes a hold that still lasts.
local function read_note()
  local stored = note and try('GET', note) or ''
  local since, kind, length, start = stored:match('^(%d+) (%a) (%d+) ()')
  if not since then return end
  local token = stored:sub(start, start + tonumber(length) - 1)
  local left = lease_of(token)
  if left and (kind == 'g' or (left >= 0 and math.abs(left - redis.call('PTTL', note)) <= SAME_EXPIRY)) then
    return token, tonumber(since), stored:sub(start + tonumber(length))
  end
end

