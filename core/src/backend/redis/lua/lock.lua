-- Everything that takes, changes or frees a lock. It reads from top to bottom: each operation returns as soon as the
-- functions that it needs are defined, since defining the rest would be a third of its cost.
--
-- The main key has an exclusive holder's token, or names a group: readers, or permits and their number. A group's
-- members are in a sorted set, by the time at which their leases end. A new group empties that set, so members never
-- outlive their main key. A caller that passes only the main key sees a group as a foreign holder, and has no queue.
--
-- The queue is a sorted set of tickets, and a hash with each one's "deadline mode channel". When a waiter's turn
-- comes, the lock is reserved for it for a second, in which it must come to acquire. A ticket may instead ask for the
-- whole hold, as "token lease", with the name and the text of a marker behind. direct.rs has that rule.
--
-- Redis runs Lua 5.1 and Dragonfly 5.4, which compares strings as text and tells 1 from 1.0. So numbers come in
-- through `tonumber` or `score`, and go out through `integer`. A lease is milliseconds, or '' for none.
local lock, members, queue, waiters, note = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local operation, token, caller_time, ticket, mode, lease, rank, life, channel = (table.unpack or unpack)(ARGV)

-- What the main key has: false when it is free, and '' for a key of another type. Every write keeps it up to date.
local value = redis.pcall('GET', lock)
if type(value) == 'table' then
  if not value.err:find('WRONGTYPE') then return value end
  value = ''
end

-- 1. The two commonest cases: a release with nobody waiting, and an exclusive waiter that takes its reservation.

local was_exclusive, head = operation == 'release' and value == token and token ~= '', nil
if was_exclusive then
  -- Deletes first: a server that is out of memory then still runs the rest.
  redis.call('DEL', lock)
  value = false
  head = queue and redis.call('ZPOPMIN', queue)[1]
  if not head then return 1 end
elseif operation == 'acquire' and value == ticket and ticket ~= '' and mode == 'exclusive' and lease ~= '' then
  redis.call('SET', lock, token, 'PX', lease)
  return 1
end

-- 2. Holds. An `id` is a token, or the ticket of a reservation.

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

-- The mode of the group that holds the lock, if one does.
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

local function admit(id, as_mode, length)
  if as_mode == 'exclusive' then
    if length == '' then redis.call('SET', lock, id) else redis.call('SET', lock, id, 'PX', length) end
    value = id
    return
  end
  local ends = member_time() + 1 + (tonumber(length) or math.huge)
  if not group() then redis.call('DEL', members) end
  redis.call('ZADD', members, length == '' and '+inf' or integer(ends), id)
  value = GROUP .. as_mode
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
local function replace(old, new, as_mode, length)
  admit(new, as_mode, length)
  if as_mode ~= 'exclusive' then dismiss(old) end
end

-- Members whose lease has ended leave before anything else happens.
if group() and server_time() and redis.call('ZREMRANGEBYSCORE', members, '-inf', integer(server_time())) > 0 then
  settle_group()
end

if operation == 'verify' or operation == 'extend-at-least' or operation == 'extend-exactly' then
  -- On a node of a quorum that missed its promotion, a writer is only a reader.
  local held = holds(token)
  if not held or (mode == 'exclusive' and held ~= mode) then return 0 end
  if operation == 'verify' then return 1 end

  if operation == 'extend-at-least' then lease = longer(lease, remaining(token)) end
  if held ~= 'exclusive' then
    admit(token, held, lease)
  elseif lease == '' then
    redis.call('PERSIST', lock)
  else
    redis.call('PEXPIRE', lock, lease)
  end
  return 1
end

if operation == 'find' then
  local successor = ARGV[4]
  if names_group() and not members then return redis.error_reply('TRYAGAIN the slot is moving') end
  local held = holds(token)
  if not held or holds(successor) then return 0 end

  local left = remaining(token)
  if successor ~= '' then replace(token, successor, held, left) end
  return {held, tonumber(left) or -1}
end

-- 3. The queue.

-- A stored format: the waiters of every release count on this length.
local RESERVATION = '1000'

-- Deadlines only decide who is skipped, so the caller's clock will do where the server's is denied.
local function queue_time()
  return server_time() or tonumber(caller_time)
end

-- A waiter looks twice a second, which keeps its deadline further off than this.
local PUNCTUAL = 750

-- true if it was there.
local function dequeue(id)
  if queue and id ~= '' and (id == head or redis.call('ZREM', queue, id) == 1) then
    redis.call('HDEL', waiters, id)
    return true
  end
end

-- Queues the caller, which keeps its rank if it is there already, and returns whether it is new. Without a rank
-- it joins at the end, and this also returns how many are ahead of it, counting up to two.
local function enqueue(as_mode, at_rank)
  if not queue then return end
  local last = at_rank == '' and redis.call('ZRANGE', queue, '-2', '-1', 'WITHSCORES')
  -- Ranks below zero are for promoters.
  if last then at_rank = integer(math.max(score(last[#last]) or 0, 0) + 1) end
  local is_new = redis.call('ZADD', queue, 'NX', at_rank, ticket) == 1
  redis.call('HSET', waiters, ticket, integer(queue_time() + tonumber(life)) .. ' ' .. as_mode .. ' ' .. channel)
  redis.call('PEXPIRE', queue, life)
  redis.call('PEXPIRE', waiters, life)
  return is_new, is_new and last and #last / 2
end

-- The ticket, mode, channel and time left of the first waiter whose deadline has not passed. `first` saves a read.
local function first_waiter(first)
  while queue do
    first = first or redis.call('ZRANGE', queue, '0', '0')[1]
    if not first then return end
    local deadline, wanted, listens_on = (redis.call('HGET', waiters, first) or ''):match('^(%d+) (%S+) (.*)$')
    local time_left = deadline and tonumber(deadline) - queue_time()
    if time_left and time_left >= 0 then return first, wanted, listens_on, time_left end
    dequeue(first)
    first = nil
  end
end

local function permits(of_mode)
  return tonumber(of_mode:match('^permits:(%d+)$')) or 1
end

local function has_room(wanted)
  if not value then return true end
  return group() == wanted and (wanted == 'shared' or redis.call('ZCARD', members) < permits(wanted))
end

-- false only if the waiter is surely gone. A channel starts with 's' for sharded, or 'p'.
local function wake(message, listens_on)
  if listens_on == '' then return true end
  return redis.pcall(listens_on:sub(1, 1) == 's' and 'SPUBLISH' or 'PUBLISH', listens_on:sub(2), message) ~= 0
end

-- Asked beforehand: a message also reaches the subscribers of a replica, whom PUBLISH does not count.
local function listens_here(listens_on)
  if listens_on == '' then return false end
  local counts = redis.pcall('PUBSUB', listens_on:sub(1, 1) == 's' and 'SHARDNUMSUB' or 'NUMSUB', listens_on:sub(2))
  return (counts[2] or 0) > 0
end

-- The marker is in another slot, so it is no declared key.
local function is_marker(name, expected)
  local marker = redis.pcall('GET', name)
  return type(marker) == 'string' and marker:sub(1, #expected) == expected
end

-- The token, lease, marker's name and marker's text of a ticket that asks for the whole hold.
local function terms(id)
  return id:match('^(%S+:%d+) (%d+) ?(%S*) ?(.*)$')
end

-- A waiter enters on hearing its token, so that hold stays whatever comes of the message.
local function give_turn(id, wanted, listens_on, time_left)
  local heir, length, marker_name, expected = terms(id)
  if heir and time_left > PUNCTUAL and listens_here(listens_on) and (expected == '' or is_marker(marker_name, expected)) then
    admit(heir, wanted, length)
    wake(heir, listens_on)
  else
    admit(heir or id, wanted, RESERVATION)
    if not wake(id, listens_on) then dismiss(heir or id) end
  end
end

-- Passes the lock to waiters in order while there is room, and stops at `own`. true if nobody is ahead of that.
local function pass_on(own, first)
  while not value or group() do
    local id, wanted, listens_on, time_left = first_waiter(first)
    first = nil
    if not id or id == own then return true end
    if wanted == 'promote' then
      if group() == 'shared' then
        if redis.call('ZCARD', members) == 1 then wake(id, listens_on) end
        return false
      end
      dequeue(id)
    elseif has_room(wanted) and (wanted == 'exclusive' or server_time()) then
      dequeue(id)
      give_turn(id, wanted, listens_on, time_left)
    else
      return false
    end
  end
  return false
end

-- Writes a forgotten hold again, in the grace of a new epoch. The marker is in another slot, so it is no declared key.
if operation == 'reclaim' then
  local expected, marker_name, reclaimed = ARGV[7], ARGV[8], KEYS[3]
  local is_restored = expected:find('restored')

  -- A snapshot's members take no permit from a live holder, but those that were reclaimed do. The side key lists them.
  local heading, permitted = expected .. ' ' .. GROUP .. mode, ''
  if is_restored and reclaimed and mode:find('^permits') then
    local listed = redis.call('GET', reclaimed) or ''
    permitted = listed:sub(1, #heading) == heading and listed:sub(#heading + 1) or ''
    if not (permitted .. GROUP):find(GROUP .. token .. GROUP, 1, true) then
      if select(2, permitted:gsub(GROUP, '')) >= permits(mode) then return 0 end
      permitted = permitted .. GROUP .. token
    end
  end

  if holds(token) == mode then
    lease = longer(lease, remaining(token))
  elseif (redis.call('GET', marker_name) or ''):sub(1, #expected) ~= expected then
    return 0
  elseif not has_room(mode) then
    -- Holds that had ended can come back with a snapshot. A foreign value may be a real holder, who knows of no grace.
    local is_ours = names_group() or value:find('^%x+%-%x+%-%x+%-%x+%-%x+:.*:%d+$')
    local own = expected .. ' ' .. value .. GROUP
    local is_live = reclaimed and group() ~= mode and ((redis.call('GET', reclaimed) or '') .. GROUP):sub(1, #own) == own
    local may_replace = is_restored and not is_live
    if not (value == token or (is_ours and may_replace)) then return 0 end
    if group() ~= mode then
      redis.call('DEL', lock, members or lock)
      value = false
    end
  end
  admit(token, mode, lease)
  -- Tells this hold from the snapshot's, for as long as the longest grace.
  if is_restored and reclaimed then redis.call('SET', reclaimed, expected .. ' ' .. value .. permitted, 'PX', '60000') end
  return 1
end

-- With the time until a lease ends, which nothing announces.
local function busy(word)
  local ends = group() and score_at(members, 0)
  if ends and ends ~= math.huge and server_time() then return {word, ends - server_time()} end
  return {word, redis.call('PTTL', lock)}
end

-- Frees the token's hold, and whatever the ticket has or waits for.
if operation == 'release' then
  local is_member = holds(token)
  if is_member then dismiss(token) end
  if holds(ticket) then dismiss(ticket) end
  if dequeue(ticket) and ticket == head then head = nil end
  pass_on(nil, head)
  return (was_exclusive or is_member) and 1 or 0
end

if operation == 'acquire' then
  -- A token that the caller chose may be in use by another hold.
  local is_unused = not holds(token)
  if is_unused and holds(ticket) == mode then
    replace(ticket, token, mode, lease)
    return 1
  elseif not is_unused and terms(ticket) == token then
    admit(token, mode, lease)
    return 1
  end

  -- An exclusive hold of ours counts as one permit. Only a caller that wants another mode can disagree with that.
  local is_ours = mode ~= 'exclusive' and value and value:find('^%x+%-%x+%-4%x+%-%x+%-%x+:.*:%d+$')
  local in_use = group() or (is_ours and 'exclusive')
  if in_use and permits(in_use) ~= permits(mode) then return {'permits', permits(in_use)} end

  if pass_on(ticket) and is_unused and has_room(mode) then
    dequeue(ticket)
    admit(token, mode, lease)
    pass_on()
    return 1
  end

  if life == '' or not queue then return busy('busy') end
  -- The first two watch for a release that nobody announces, on behalf of the rest.
  local is_new, ahead = enqueue(mode, rank)
  local reply = (ahead or redis.call('ZRANK', queue, ticket)) >= 2 and {'behind', -1} or busy('busy')
  if not is_new then reply[3] = 'kept' end
  return reply
end

-- A waiter that won too few nodes of a quorum makes way for those ahead of it, but not for those behind.
-- All nodes rank waiters alike, so the first of them ends up with a majority.
if operation == 'step-back' then
  if holds(token) then dismiss(token) end
  if not holds(ticket) then
    enqueue(mode, rank)
    pass_on(ticket)
  end
  return 1
end

if operation == 'promote' then
  local held = holds(token)
  if not held then return 0 end
  if held == 'exclusive' or redis.call('ZCARD', members) == 1 then
    admit(token, 'exclusive', longer(lease, remaining(token)))
    redis.call('DEL', members)
    dequeue(ticket)
    return 1
  end

  if life ~= '' then
    -- Ahead of every other kind of waiter, which all wait for this reader.
    enqueue('promote', integer(tonumber(rank) - 2 ^ 52))
    if first_waiter() ~= ticket then
      dequeue(ticket)
      return {'rival', 0}
    end
  end
  return busy('busy')
end

if operation == 'demote' then
  if value == token then
    admit(token, 'shared', remaining(token))
    pass_on()
  end
  return holds(token) and 1 or 0
end

if operation == 'break' then
  -- Lock libraries store a string, or a hash or sorted set that expires. The rest is an application's data.
  if value == '' then
    local kind, left = redis.call('TYPE', lock).ok, redis.call('PTTL', lock)
    if kind ~= 'string' and (left < 0 or (kind ~= 'hash' and kind ~= 'zset')) then return {'data', left, kind} end
  end
  local was_held = value and 1 or 0
  redis.call('DEL', lock, members or lock, note or lock)
  value = false
  pass_on()
  return was_held
end
