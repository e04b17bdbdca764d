-- Deletes a run of which the archive has a later version, with its tasks and mail. A
-- task that is pending or active is left to be delivered and found stale.
--
-- ARGV: the run as remove_run takes it. Then its parent, the report of its end (or ''),
--       and the ID and message for the parent's drain task. Then the runs above it
--       that count it as needing someone.
-- Reply: 1, or 0 if the run has changed

local run = ARGV[1]
if not has_digest(run, ARGV[2]) then
  return 0
end
go_past_maxmemory()
local tasks = redis.call('HGETALL', tasks_prefix .. run)
for i = 1, #tasks, 2 do
  if tasks[i] == 'drain' then
    delete_delayed(scheduler_queue, tasks[i + 1])
  else
    delete_delayed(string.match(tasks[i + 1], ':(%S+)'), run .. ':' .. tasks[i])
  end
end
redis.call('UNLINK', tasks_prefix .. run, mail_prefix .. run)
for _, channels in ipairs(redis.call('HMGET', run_prefix .. run, '_watchers', '_followers')) do
  for channel in string.gmatch(channels or '', '%S+') do
    redis.call('PUBLISH', channel, run)
  end
end
remove_run(1)

local rest = after_run(1)
local parent, report, drain_id, drain_message = unpack(ARGV, rest, rest + 3)
if report ~= '' and redis.call('EXISTS', run_prefix .. parent) == 1 then
  redis.call('RPUSH', mail_prefix .. parent, report)
  drain_now(tasks_prefix .. parent, drain_id, drain_message)
  redis.call('ZADD', checks, 'LT', next_check(), parent)
end
for i = rest + 4, #ARGV do
  if redis.call('EXISTS', run_prefix .. ARGV[i]) == 1 then
    redis.call('HINCRBY', run_prefix .. ARGV[i], '_needy', '-1')
  end
end
return 1
