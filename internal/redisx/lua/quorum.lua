-- Says how many replicas must have a write before it is acknowledged. A master
-- that has lost one may be the one that is being replaced. So it needs all that it
-- had for as long as a planned failover takes, and one for as long as sentinels or
-- a cluster take to give up on a master.
--
-- KEYS: a hash of the master's history, and when it last had 1, 2, ... replicas
-- ARGV: its history, its replicas now, the seconds of those two failovers
-- Reply: the number

local seen, history, present = KEYS[1], ARGV[1], tonumber(ARGV[2])
local planned, unplanned = tonumber(ARGV[3]), tonumber(ARGV[4])
if redis.call('HGET', seen, 'history') ~= history then
  if present == 0 then
    return 0
  end
  redis.call('DEL', seen)
  redis.call('HSET', seen, 'history', history)
end

local now, needed = tonumber((clock())), present
for count = 1, math.max(present, redis.call('HLEN', seen) - 1) do
  local age = now - (redis.call('HGET', seen, count) or 0)
  if count <= present and age ~= 0 then
    go_past_maxmemory()
    redis.call('HSET', seen, count, now)
  elseif count > present and age < (count == 1 and unplanned or planned) then
    needed = count
  end
end
return needed
