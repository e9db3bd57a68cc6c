local token, ticket = ARGV[2], ARGV[3]

-- Deletes first: a server that is out of memory then still runs the rest.
local held = holds(token)
if held then dismiss(token) end
if holds(ticket) then dismiss(ticket) end
dequeue(ticket)
serve()
return held and 1 or 0
