-- Moves a schedule on from a tick, unless another scheduler has, or a new
-- revision has become current.
--
-- KEYS: current, ticks, last_tick
-- ARGV: the workflow, the revision, the tick, the next (or ''), the tick's run (or '')

local workflow, revision, tick, next_tick, run = unpack(ARGV)
if redis.call('HGET', KEYS[1], workflow) ~= revision or tonumber(redis.call('ZSCORE', KEYS[2], workflow)) ~= tonumber(tick) then
  return 0
end
if run ~= '' then
  redis.call('HSET', KEYS[3], workflow, run)
end
if next_tick == '' then
  redis.call('ZREM', KEYS[2], workflow)
else
  redis.call('ZADD', KEYS[2], next_tick, workflow)
end
return 1
