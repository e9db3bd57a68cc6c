local token = ARGV[2]

if value == token then
  admit(token, 'shared', remaining(token))
  serve()
end
return holds(token) and 1 or 0
