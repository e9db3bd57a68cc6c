local token, kind, held, text = ARGV[2], ARGV[3], tonumber(ARGV[4]), ARGV[5]
local DAY = 86400000

-- Without an expiry, nothing tells two holds of a chosen token apart.
local left = lease_of(token)
if not left or left == 0 or (left < 0 and kind == 'c') then return 0 end

-- A group shows one member, for as long as that holds.
local noted = read_note()
if noted and noted ~= token then return 0 end

local head = string.format('%.0f %s %.0f ', now() - held, kind, #token)
redis.call('SET', note, head .. token .. text, 'PX', string.format('%.0f', left < 0 and DAY or left))
return 1
