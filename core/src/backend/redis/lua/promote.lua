local token, lease, ticket, rank, life, channel = (table.unpack or unpack)(ARGV, 2)

local mode = holds(token)
if not mode then return 0 end

if mode == 'exclusive' or redis.call('ZCARD', members) == 1 then
  admit(token, 'exclusive', longer(lease, remaining(token)))
  redis.call('DEL', members)
  dequeue(ticket)
  return 1
end

if life ~= '' then
  -- Ahead of every other kind of waiter, which all wait for this reader.
  enqueue(ticket, 'promote', integer(tonumber(rank) - 2 ^ 52), life, channel)
  if first_waiter() ~= ticket then
    dequeue(ticket)
    return {'rival', 0}
  end
end
return busy()
