-- Claims a task before its call is made, and may read the run with it.
--
-- KEYS: run, tasks, mail
-- ARGV: the task's field, its unclaimed value, its claimed value (the same, for
--       a task with no call), then the records to read, if any
-- Reply: {'stale'}, {'taken', the other claim}, {'ok'}, or {'ok', snapshot...}
--        if records were asked for and no report waits in the mailbox

local run, tasks, mail = KEYS[1], KEYS[2], KEYS[3]
local field, unclaimed, claimed = ARGV[1], ARGV[2], ARGV[3]

local holder = redis.call('HGET', tasks, field)
if not holder then
  return { 'stale' }
end
if holder ~= claimed then
  if holder ~= unclaimed then
    return { 'taken', holder }
  end
  redis.call('HSET', tasks, field, claimed)
end
if ARGV[4] and redis.call('EXISTS', mail) == 0 then
  return snapshot({ 'ok' }, run, 4)
end
return { 'ok' }
