-- Counts the parked tasks of a partition other than home, for breakers.lua.
--
-- Reply: for each dependency that has any, its name and their number

local reply = {}
for _, name in ipairs(redis.call('SMEMBERS', troubled)) do
  local count = parked(name)
  if count == 0 then
    redis.call('SREM', troubled, name)
  else
    reply[#reply + 1] = name
    reply[#reply + 1] = count
  end
end
return reply
