-- Returns the marker of this server's epoch, "<epoch> <phase> <run id>", and makes or settles it if that is due.
-- node/epoch.rs has the rule. `known` is an epoch that this connection has seen, and so cannot be from before a restart.
local name = KEYS[1]
local known, settle, new_epoch, clients_channel, last_run_id, database = (table.unpack or unpack)(ARGV)

local marker = redis.call('GET', name)
local epoch, phase, run_id = (marker or ''):match('^(%x+) (%a+) (%S+)$')
if epoch == known then
  if settle == '' or phase == 'settled' then return marker end
  marker = epoch .. ' settled ' .. run_id
  redis.call('SET', name, marker)
  return marker
end

local server = redis.call('INFO', 'server')
local own_run_id = server:match('run_id:(%x+)')
if not own_run_id then return false end
-- SWAPDB brings the marker of another database.
if database ~= '0' then own_run_id = own_run_id .. '/' .. database end
if run_id == own_run_id then return marker end

-- The caller counts itself, unless it may not subscribe.
local function is_only_client()
  return clients_channel ~= '' and redis.pcall('PUBSUB', 'NUMSUB', clients_channel)[2] == 1
    and (not redis.acl_check_cmd or redis.acl_check_cmd('SUBSCRIBE', clients_channel))
end

-- A grace is needless where no holder can be on its way back: each would have reconnected by now, and a replica that
-- became a master has not had their connections. A caller that knew an earlier run is itself only just back.
local is_steady = tonumber(server:match('uptime_in_seconds:(%d+)') or 0) >= 10
  and own_run_id:sub(1, #last_run_id) == last_run_id
  and not redis.call('INFO', 'replication'):find('master_replid2:0*[1-9a-f]')
if is_steady then
  local calls = redis.call('INFO', 'commandstats')
  local may_have_forgotten = marker or not calls:find('Commandstats')
    or calls:find('cmdstat_flush') or calls:find('cmdstat_swapdb') or calls:find('cmdstat_debug')
  is_steady = not may_have_forgotten or is_only_client()
end

marker = new_epoch .. (is_steady and ' settled ' or marker and ' restored ' or ' young ') .. own_run_id
redis.call('SET', name, marker)
return marker
