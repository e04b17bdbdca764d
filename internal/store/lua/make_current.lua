-- Makes a revision current in one partition. Home goes first and numbers the
-- change, so that all partitions agree on the last of two at once. An earlier
-- tick stays, so that publishing never drops one that is due; a scheduler passes
-- over it if it is no longer a tick.
--
-- KEYS: current, published, ticks, workflows
-- ARGV: the workflow, the revision, its next tick (or ''), home's number (or 0 at home)
-- Reply: the number

go_past_maxmemory()
local number, last = tonumber(ARGV[4]), tonumber(redis.call('HGET', KEYS[2], ARGV[1])) or 0
if number == 0 then
  redis.call('ZADD', KEYS[4], 0, ARGV[1])
  -- A time, so that it rises even if a failover has lost the last.
  number = math.max(last + 1, now_millis())
end
if number > last then
  redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
  redis.call('HSET', KEYS[2], ARGV[1], string.format('%.0f', number))
end
if ARGV[3] ~= '' then
  redis.call('ZADD', KEYS[3], 'LT', ARGV[3], ARGV[1])
end
return number
