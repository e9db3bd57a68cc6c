-- Removes the token's note, or one that describes no hold.
local noted = read_note()
if not noted or noted == ARGV[2] then redis.call('DEL', note) end
return 1
