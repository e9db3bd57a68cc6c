local token, mode, lease, ticket, rank, life, channel = (table.unpack or unpack)(ARGV, 2)

-- A token that the caller chose may be in use by another hold.
local is_unused = not holds(token)

if is_unused and holds(ticket) == mode then
  replace(ticket, token, mode, lease)
  return 1
end

-- An exclusive hold of ours counts as one permit, which only a caller that wants another mode can disagree with.
local is_ours = mode ~= 'exclusive' and value and value:find('^%x+%-%x+%-4%x+%-%x+%-%x+:.*:%d+$')
local in_use = group() or (is_ours and 'exclusive')
if in_use and permits(in_use) ~= permits(mode) then
  return {'permits', permits(in_use)}
end

if serve(ticket) and is_unused and has_room(mode) then
  dequeue(ticket)
  admit(token, mode, lease)
  serve()
  return 1
end

if life == '' or not queue then return busy() end
local ahead = enqueue(ticket, mode, rank, life, channel)
local answer = busy()
-- The first two watch for a release that nobody announces, on behalf of the rest.
if (ahead or redis.call('ZRANK', queue, ticket)) >= 2 then answer[1] = 'behind' end
return answer
