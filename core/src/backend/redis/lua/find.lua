local token, successor = ARGV[2], ARGV[3]

if names_group() and not members then return redis.error_reply('TRYAGAIN the slot is moving') end

local mode = holds(token)
if not mode or holds(successor) then return 0 end

local left = remaining(token)
if successor ~= '' then replace(token, successor, mode, left) end
return {mode, tonumber(left) or -1}
