-- Saves one step: its records, events, list entries and tasks. Every check comes
-- before the first write, because Redis does not roll back.
--
-- KEYS: run, tasks, mail
-- ARGV: the run's ID, the version that was read ('' for a new run), the writer's
--       token, a guard (key, field and the value that it must have; or three ''),
--       '1' to tell the watchers, then operations: a count of words, and the
--       words of a Redis command or of one of the operations below
-- Reply: 'ok' (also if this token has committed before), 'guard' or 'conflict'

local run, tasks, mail = KEYS[1], KEYS[2], KEYS[3]
local id, version, token, guard_key, guard_field, guard_value, tell = unpack(ARGV, 1, 7)

local found = redis.call('HMGET', run, '_version', '_turn', '_watchers', '_in:' .. token)
if found[4] then
  return 'ok'
end
if guard_key ~= '' and redis.call('HGET', guard_key, guard_field) ~= guard_value then
  return 'guard'
end
if (found[1] or '') ~= version or is_others_turn(found[2], token) then
  return 'conflict'
end

local operations = { enqueue = enqueue, enqueue_at = enqueue_at }

-- A claimed task stays, so that how its call ends is recorded.
function operations.revoke(field)
  local queue = redis.call('HGET', tasks, field)
  if queue and not string.find(queue, ' ', 1, true) then
    redis.call('HDEL', tasks, field)
    delete_delayed(queue, id .. ':' .. field)
  end
end

-- A drain follows if the step left work or the mailbox has more.
function operations.drain(has_work, drain_id, message, nanos)
  if has_work == '1' or redis.call('EXISTS', mail) == 1 then
    local drain = redis.call('HGET', tasks, 'drain')
    if drain then
      expedite(scheduler_queue, drain, 'scheduled', nanos)
    else
      enqueue_drain(tasks, drain_id, message, nanos)
    end
  end
end

function operations.uncheck(checks)
  if redis.call('EXISTS', tasks) == 0 then
    redis.call('ZREM', checks, id)
  end
end

local i, last = 8, #ARGV
while i <= last do
  local count, operation = tonumber(ARGV[i]), operations[ARGV[i + 1]]
  if operation then
    operation(unpack(ARGV, i + 2, i + count))
  else
    redis.call(unpack(ARGV, i + 1, i + count))
  end
  i = i + count + 1
end

if found[2] then
  redis.call('HDEL', run, '_turn')
end
if found[3] and tell == '1' then
  redis.call('HDEL', run, '_watchers')
  for channel in string.gmatch(found[3], '%S+') do
    redis.call('PUBLISH', channel, id)
  end
end
return 'ok'
