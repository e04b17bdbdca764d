-- Gives up the claim on a task whose call was not made, and delays the task.
--
-- KEYS: run, tasks
-- ARGV: the version that was read, the task's field, its claimed entry, its ID in Asynq, when it is due
-- Reply: 'ok'; 'conflict' if the run has changed, which may have revoked the task; or 'stale'

local version, field, claimed, id, score = unpack(ARGV)
local entry, queue = string.match(claimed, '^([^:]*:(%S+))')
if redis.call('HGET', KEYS[2], field) ~= claimed then
  return 'stale'
elseif redis.call('HGET', KEYS[1], '_version') ~= version then
  return 'conflict'
end
go_past_maxmemory()
if not reschedule(queue, id, score) then
  return 'stale'
end
redis.call('HSET', KEYS[2], field, entry)
return 'ok'
