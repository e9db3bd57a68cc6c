local was_held = value and 1 or 0
redis.call('DEL', lock, members)
value = false
serve()
return was_held
