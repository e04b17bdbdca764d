-- Puts a task's one report in its run's mailbox, with no version check, and
-- sees that a drain task follows: at once, or at the release time while other
-- members of the report's superstep are still to come.
--
-- KEYS: run, tasks, mail
-- ARGV: the task's field, the entry that it must have, the report, its superstep,
--       the ID and message for a drain task, now in nanoseconds, the release time
-- Reply: 1, or 0 if the task has been reported on, reissued or revoked

local run, tasks, mail = KEYS[1], KEYS[2], KEYS[3]
local field, entry, report, superstep, drain_id, drain_message, nanos, release = unpack(ARGV)

local found = redis.call('HMGET', tasks, field, 'drain')
if found[1] ~= entry then
  return 0
end
redis.call('HDEL', tasks, field) -- first, so that a full Redis lets the rest through
redis.call('RPUSH', mail, report)

local hold = superstep ~= '0' and redis.call('HGET', run, '_barrier') == superstep
  and redis.call('HINCRBY', run, '_awaited', '-1') > 0
if not hold then
  drain_now(tasks, drain_id, drain_message, nanos)
elseif not found[2] then
  redis.call('HSET', tasks, 'drain', drain_id)
  enqueue_at(scheduler_queue, drain_id, drain_message, 'scheduled', release)
end
return 1
