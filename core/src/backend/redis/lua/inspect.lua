if not value then return 0 end

-- Only the first waiters are checked for life, so that a long queue cannot hold the server up.
local CHECKED = 200
local waiting = queue and try('ZCARD', queue) or 0
for _, ticket in ipairs(waiting > 0 and try('ZRANGE', queue, 0, CHECKED - 1) or {}) do
  local deadline = tonumber((try('HGET', waiters, ticket) or ''):match('^%d+') or '')
  if not deadline or deadline < now() then waiting = waiting - 1 end
end

local _, since, text = read_note()
local held = since and math.max(now() - since, 0) or -1
return {'holder', redis.call('PTTL', lock), is_group and '' or value, waiting, held, text or ''}
