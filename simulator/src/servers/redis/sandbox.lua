-- What Redis sets up for scripts. The argument runs one command, and returns an error as a table.
local run = ...

redis = {
  pcall = run,
  call = function(...)
    local reply = run(...)
    if type(reply) == 'table' and reply.err then error(reply) end
    return reply
  end,
  error_reply = function(text) return {err = text} end,
  status_reply = function(text) return {ok = text} end,
  setresp = function() error('the simulated Redis lacks setresp') end,
}
KEYS, ARGV = {}, {}
collectgarbage('setpause', 400)

setmetatable(_G, {
  __index = function(_, name) error('Script attempted to access nonexistent global variable ' .. name) end,
  __newindex = function() error('Attempt to modify a readonly table') end,
})

-- Runs a script, given the number of its keys, and then its keys and arguments.
return function(script, count, ...)
  KEYS, ARGV = {unpack({...}, 1, count)}, {select(count + 1, ...)}
  local succeeded, result = pcall(script)
  if succeeded or type(result) == 'table' then return result end
  -- A bug in the script, and not a command that was refused.
  error(result, 0)
end
