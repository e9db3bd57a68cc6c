-- Follows holds.lua in the scripts that serve waiters.
--
-- The queue is a sorted set of tickets, and a hash with each one's "deadline mode channel".
-- A waiter whose turn has come gets a short grant under its ticket, and claims it with acquire.lua.
local queue, waiters = KEYS[3], KEYS[4]
-- Waiters of every release count on this length.
local GRANT = '1000'

-- Deadlines only decide who is skipped, so the caller's clock will do where the server's is denied.
local function queue_time()
  return server_time() or tonumber(ARGV[1])
end

-- true if it was there.
local function dequeue(ticket)
  if queue and ticket ~= '' and redis.call('ZREM', queue, ticket) == 1 then
    redis.call('HDEL', waiters, ticket)
    return true
  end
end

-- A waiter that is there already keeps its rank. For one that joins at the end, it returns
-- how many are ahead of it, counting up to two.
local function enqueue(ticket, mode, rank, life, channel)
  if not queue then return end
  local last = rank == '' and redis.call('ZRANGE', queue, '-2', '-1', 'WITHSCORES')
  -- Ranks below zero are for promoters.
  if last then rank = integer(math.max(score(last[#last]) or 0, 0) + 1) end
  local is_new = redis.call('ZADD', queue, 'NX', rank, ticket) == 1
  local deadline = queue_time() + tonumber(life)
  redis.call('HSET', waiters, ticket, integer(deadline) .. ' ' .. mode .. ' ' .. channel)
  redis.call('PEXPIRE', queue, life)
  redis.call('PEXPIRE', waiters, life)
  return is_new and last and #last / 2
end

-- `ticket` is the first in the sorted set, if the caller has just read it.
local function first_waiter(ticket)
  while queue do
    ticket = ticket or redis.call('ZRANGE', queue, '0', '0')[1]
    if not ticket then return end
    local deadline, mode, channel = (redis.call('HGET', waiters, ticket) or ''):match('^(%d+) (%S+) (.*)$')
    if deadline and tonumber(deadline) >= queue_time() then return ticket, mode, channel end
    dequeue(ticket)
    ticket = nil
  end
end

local function permits(mode)
  return tonumber(mode:match('^permits:(%d+)$')) or 1
end

local function has_room(mode)
  if not value then return true end
  return group() == mode and (mode == 'shared' or redis.call('ZCARD', members) < permits(mode))
end

-- false only if the waiter is surely gone. A channel starts with 's' for sharded, or 'p'.
local function call(message, channel)
  if channel == '' then return true end
  return redis.pcall(channel:sub(1, 1) == 's' and 'SPUBLISH' or 'PUBLISH', channel:sub(2), message) ~= 0
end

-- Grants to waiters in order while there is room, and stops at `own`. true if nobody is ahead of it.
local function serve(own, first)
  while not value or group() do
    local ticket, mode, channel = first_waiter(first)
    first = nil
    if not ticket or ticket == own then return true end
    if mode == 'promote' then
      if group() == 'shared' then
        if redis.call('ZCARD', members) == 1 then call(ticket, channel) end
        return false
      end
      dequeue(ticket)
    elseif has_room(mode) and (mode == 'exclusive' or server_time()) then
      dequeue(ticket)
      admit(ticket, mode, GRANT)
      if not call(ticket, channel) then dismiss(ticket) end
    else
      return false
    end
  end
  return false
end

-- With the time until a lease ends, which nothing announces.
local function busy()
  local first = group() and score_at(members, 0)
  if first and first ~= math.huge and server_time() then return {'busy', first - server_time()} end
  return {'busy', redis.call('PTTL', lock)}
end

