local was_held = value and 1 or 0
redis.call('DEL', lock, members or lock)
value = false
serve()
return was_held
