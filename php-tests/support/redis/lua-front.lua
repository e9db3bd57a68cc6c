-- Runs scripts under this Lua instead of the one in Redis. Every command, also from a script, goes
-- on to the real server. It serves one request at a time, so scripts stay atomic.
local socket = require('socket')
local listener = assert(socket.bind('127.0.0.1', arg[1]))
local server = assert(socket.connect('127.0.0.1', arg[2]))
local version = arg[3]

local function read(from)
  local line = assert(from:receive('*l'))
  local kind, text = line:sub(1, 1), line:sub(2)
  if kind == '+' then return {ok = text} end
  if kind == '-' then return {err = text} end
  local number = tonumber(text)
  if kind == ':' then return number end
  if number < 0 then return false end
  if kind == '$' then return assert(from:receive(number + 2)):sub(1, -3) end
  local items = {}
  for index = 1, number do items[index] = read(from) end
  return items
end

-- A float is written as text, so that a script which depends on its rounding fails.
local function encode(value)
  if not value then return '$-1\r\n' end
  if math.type(value) == 'integer' then return ':' .. value .. '\r\n' end
  if type(value) ~= 'table' then return '$' .. #tostring(value) .. '\r\n' .. value .. '\r\n' end
  if value.ok or value.err then return (value.ok and '+' or '-') .. (value.ok or value.err) .. '\r\n' end
  local parts = {'*' .. #value .. '\r\n'}
  for index, item in ipairs(value) do parts[index + 1] = encode(item) end
  return table.concat(parts)
end

local function forward(...)
  local command = {...}
  for index, word in ipairs(command) do command[index] = tostring(word) end
  assert(server:send(encode(command)))
  local reply = read(server)
  if command[1] == 'INFO' and version ~= '' then
    return (reply:gsub('redis_version:[%d.]+', 'redis_version:' .. version))
  end
  return reply
end

local redis = {pcall = forward, error_reply = function(text) return {err = text} end}

function redis.call(...)
  local reply = forward(...)
  if type(reply) == 'table' and reply.err then error(reply.err, 0) end
  return reply
end

local function answer(command)
  local name = command[1]
  if name == 'EVALSHA' then return {err = 'NOSCRIPT No matching script'} end
  if name == 'HELLO' or name:find('SUBSCRIBE') then return {err = 'ERR unknown command'} end
  if name ~= 'EVAL' then return forward(table.unpack(command)) end
  local last_key = 3 + tonumber(command[3])
  local globals = {
    redis = redis,
    unpack = table.unpack, -- Dragonfly adds it too.
    KEYS = {table.unpack(command, 4, last_key)},
    ARGV = {table.unpack(command, last_key + 1)},
  }
  local script = assert(load(command[2], 'script', 't', setmetatable(globals, {__index = _G})))
  local has_run, result = pcall(script)
  if has_run then return result end
  return {err = 'ERR ' .. result}
end

local sockets = {listener}
while true do
  local ready = socket.select(sockets)
  for index = #sockets, 1, -1 do
    local client = sockets[index]
    if ready[client] and client == listener then
      table.insert(sockets, (listener:accept()))
    elseif ready[client] then
      local is_open, command = pcall(read, client)
      if is_open then client:send(encode(answer(command))) else table.remove(sockets, index):close() end
    end
  end
end
