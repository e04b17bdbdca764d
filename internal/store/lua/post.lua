-- Puts a task's one report in its run's mailbox, with no version check, and
-- sees that a drain task follows: at once, or at the release time while other
-- members of the report's superstep are still to come.
--
-- Words of a call: the run's ID, the task's field, the entry that it must have,
--       the report, its superstep, the ID and message for a drain task, and the
--       milliseconds until the release
-- Reply: 'ok', or 'stale' if the task has been reported on, reissued or revoked

local barriers = {} -- by run

go_past_maxmemory()
return each_call(function(first, last)
  local id, field, entry, report, superstep, drain_id, drain_message, release = unpack(ARGV, first, last)
  local run, tasks = run_prefix .. id, tasks_prefix .. id

  local found = redis.call('HMGET', tasks, field, 'drain')
  if found[1] ~= entry then
    return 'stale'
  end
  redis.call('RPUSH', mail_prefix .. id, report)
  redis.call('HDEL', tasks, field)

  barriers[id] = barriers[id] or redis.call('HGET', run, '_barrier')
  local hold = superstep ~= '0' and barriers[id] == superstep and redis.call('HINCRBY', run, '_awaited', '-1') > 0
  if not hold then
    drain_now(tasks, drain_id, drain_message)
  elseif not found[2] then
    redis.call('HSET', tasks, 'drain', drain_id)
    enqueue_at(scheduler_queue, drain_id, drain_message, 'scheduled', string.format('%.3f', (now_millis() + release) / 1000))
  end
  return 'ok'
end)
