-- Follows value.lua: who holds the lock.
--
-- The main key has an exclusive holder's token, or names a group: readers, or permits and their
-- number. A group's members are in a sorted set, by the time at which their leases end. A new
-- group empties that set, so members never outlive their main key. A caller that passes only the
-- main key sees a group as a foreign holder.
--
-- Redis runs Lua 5.1 and Dragonfly 5.4, which compares strings as text and tells 1 from 1.0. So
-- numbers come in through `tonumber` or `score`, and go out through `integer`.
local members = KEYS[2]
local GROUP = '~distlock~'

-- Some versions write a round number with an exponent, which no command takes.
local function integer(number)
  return string.format('%.0f', number)
end

-- A sorted set's score as a number, or nil for none. Lua 5.4 does not read 'inf'.
local function score(reply)
  return reply == 'inf' and math.huge or tonumber(reply or '')
end

local function score_at(key, index)
  return score(redis.call('ZRANGE', key, index, index, 'WITHSCORES')[2])
end

local clock
-- false for a user who may not call TIME.
local function server_time()
  if clock == nil then
    local time = redis.pcall('TIME')
    clock = not time.err and tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000)
  end
  return clock
end

local function member_time()
  return server_time() or error('readers and permits need the TIME command')
end

local function names_group()
  return value and value:sub(1, #GROUP) == GROUP
end

local function group()
  return members and names_group() and value:sub(#GROUP + 1)
end

-- The group's keys end with its last member.
local function settle_group()
  local last = score_at(members, -1)
  if not last then
    redis.call('DEL', lock)
    value = false
  elseif last == math.huge then
    redis.call('PERSIST', lock)
    redis.call('PERSIST', members)
  else
    redis.call('PEXPIREAT', lock, integer(last))
    redis.call('PEXPIREAT', members, integer(last))
  end
end

-- The mode in which `id` holds the lock, if it does.
local function holds(id)
  if id == '' then return false end
  if value == id then return 'exclusive' end
  return group() and redis.call('ZSCORE', members, id) and group()
end

-- The lease that a holder has left.
local function remaining(id)
  if value == id then
    local left = redis.call('PTTL', lock)
    return left < 0 and '' or integer(math.max(left, 1))
  end
  local ends = score(redis.call('ZSCORE', members, id))
  return ends == math.huge and '' or integer(math.max(ends - member_time() - 1, 1))
end

local function longer(a, b)
  return (a == '' or b == '') and '' or integer(math.max(tonumber(a), tonumber(b)))
end

local function admit(id, mode, lease)
  if mode == 'exclusive' then
    if lease == '' then redis.call('SET', lock, id) else redis.call('SET', lock, id, 'PX', lease) end
    value = id
    return
  end
  local ends = member_time() + 1 + (tonumber(lease) or math.huge)
  if not group() then redis.call('DEL', members) end
  redis.call('ZADD', members, lease == '' and '+inf' or integer(ends), id)
  value = GROUP .. mode
  redis.call('SET', lock, value)
  settle_group()
end

local function dismiss(id)
  if value == id then
    redis.call('DEL', lock)
    value = false
  else
    redis.call('ZREM', members, id)
    settle_group()
  end
end

-- The key is never free in between.
local function replace(old, new, mode, lease)
  admit(new, mode, lease)
  if mode ~= 'exclusive' then dismiss(old) end
end

if group() and server_time() and redis.call('ZREMRANGEBYSCORE', members, '-inf', integer(server_time())) > 0 then
  settle_group()
end

