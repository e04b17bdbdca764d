-- Reads breakers. One that is closed with nothing parked stops being troubled.
--
-- KEYS: the set of their names
-- ARGV: what parked.lua gave for the other partitions
-- Reply: for each its name, state, since, time until a probe may start, and parked tasks

local now = now_millis()
local elsewhere = {}
for i = 1, #ARGV, 2 do
  go_past_maxmemory()
  redis.call('SADD', troubled, ARGV[i])
  elsewhere[ARGV[i]] = (elsewhere[ARGV[i]] or 0) + ARGV[i + 1]
end

local reply = {}
for _, name in ipairs(redis.call('SMEMBERS', KEYS[1])) do
  local record = dependency_prefix .. name
  local found = redis.call('HMGET', record, 'state', 'since', 'until', 'elsewhere')
  local state, count = found[1] or 'closed', parked(name) + (elsewhere[name] or 0)
  if elsewhere[name] and not found[4] then -- for admit.lua
    redis.call('HSET', record, 'elsewhere', 1)
  elseif found[4] and not elsewhere[name] then
    redis.call('HDEL', record, 'elsewhere')
  end
  if state == 'closed' and count == 0 and redis.call('SREM', troubled, name) == 1 then
    redis.call('HDEL', record, 'ramp')
  end
  table.insert(reply, { name, state, tonumber(found[2]) or 0, math.ceil(math.max((found[3] or 0) - now, 0)), count })
end
return reply
