-- For a holder that entered on its grant, `either` makes the ticket count as the token does.
local token, ticket, either = ARGV[2], ARGV[3], ARGV[4]

local is_member = holds(token)
if is_member then dismiss(token) end
local is_granted = holds(ticket)
if is_granted then dismiss(ticket) end
if dequeue(ticket) then head = nil end
serve(nil, head)
return (was_exclusive or is_member or (either and is_granted)) and 1 or 0
