-- A waiter that won too few nodes makes way for those ahead of it, but not for those behind.
-- All nodes rank waiters alike, so the first of them ends up with a majority.
local token, mode, ticket, rank, life, channel = (table.unpack or unpack)(ARGV, 2)

if holds(token) then dismiss(token) end
if not holds(ticket) then
  enqueue(ticket, mode, rank, life, channel)
  serve(ticket)
end
return 1
