-- Puts each task's one report in its run's mailbox, with no version check, and
-- sees that a drain task follows: at once, or at the release time while other
-- members of the reports' superstep are still to come.
--
-- Args of a call: the run's ID, the ID and message for a drain task, and the
--       milliseconds until the release. Then for each report its task's field, the
--       entry that this must have, its superstep, and the report.
-- Reply: for each report 'ok', or 'stale' if its task has been reported on, reissued
--        or revoked

local args, call = ARGV, redis.call

go_past_maxmemory()
return each_call(function(first, last)
  local id, drain_id, drain_message, release = unpack(args, first, first + 3)
  local run, tasks = run_prefix .. id, tasks_prefix .. id

  local fields = {}
  for i = first + 4, last, 4 do
    fields[#fields + 1] = args[i]
  end
  local entries = call('HMGET', tasks, 'drain', unpack(fields))
  local barrier = call('HGET', run, '_barrier')
  local replies, reports, reported, is_reported, members = {}, {}, {}, {}, 0
  for n, field in ipairs(fields) do
    local i = first + 4 * n
    if entries[n + 1] ~= args[i + 1] or is_reported[field] then
      replies[n] = 'stale'
    else
      replies[n], is_reported[field] = 'ok', true
      reports[#reports + 1], reported[#reported + 1] = args[i + 3], field
      if args[i + 2] == barrier and barrier ~= '0' then
        members = members + 1
      end
    end
  end
  if #reports == 0 then
    return replies
  end
  call('RPUSH', mail_prefix .. id, unpack(reports))
  call('HDEL', tasks, unpack(reported))

  local hold = members > 0 and call('HINCRBY', run, '_awaited', -members) > 0 and members == #reports
  if not hold then
    drain_now(tasks, drain_id, drain_message)
  elseif not entries[1] then
    call('HSET', tasks, 'drain', drain_id)
    enqueue_at(scheduler_queue, drain_id, drain_message, 'scheduled', string.format('%.3f', (now_millis() + release) / 1000))
  end
  return replies
end)
