local token, ticket = ARGV[2], ARGV[3]

local is_member = holds(token)
if is_member then dismiss(token) end
if holds(ticket) then dismiss(ticket) end
if dequeue(ticket) then head = nil end
serve(nil, head)
return (was_exclusive or is_member) and 1 or 0
