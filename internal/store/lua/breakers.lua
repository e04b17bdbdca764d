-- Reads breakers. One that is closed with nothing parked stops being troubled.
--
-- KEYS: the set of their names
-- Reply: for each its name, state, since, time until a probe may start, and parked tasks

local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000
local reply = {}
for _, name in ipairs(redis.call('SMEMBERS', KEYS[1])) do
  local found = redis.call('HMGET', dependency_prefix .. name, 'state', 'since', 'until')
  local state, count = found[1] or 'closed', parked(name)
  if state == 'closed' and count == 0 and redis.call('SREM', troubled, name) == 1 then
    redis.call('HDEL', dependency_prefix .. name, 'ramp')
  end
  table.insert(reply, { name, state, tonumber(found[2]) or 0, math.ceil(math.max((found[3] or 0) - now, 0)), count })
end
return reply
