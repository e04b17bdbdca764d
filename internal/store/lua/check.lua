-- Finds a run's unreported tasks that Asynq will never deliver: deleted, archived,
-- pending but in no queue, or active with no lease. It replaces a lost drain itself.
-- A run whose tasks are all delayed is next checked when the first is due.
--
-- KEYS: tasks
-- ARGV: the run's ID, the ID and message for a drain task
-- Reply: the field and value of each lost task

go_past_maxmemory()
local tasks = KEYS[1]
local run, drain_id, drain_message = unpack(ARGV)

local function pending_since(queue, id)
  return tonumber(redis.call('HGET', task_key(queue, id), 'pending_since')) or 0
end

local first_since = {} -- by queue, of the task that is next

-- is_queued searches the queue only for a task that the next one has overtaken.
local function is_queued(queue, id)
  local pending = queue_key(queue, 'pending')
  if not first_since[queue] then
    local first = redis.call('LINDEX', pending, '-1')
    first_since[queue] = first and pending_since(queue, first) or math.huge
  end
  return pending_since(queue, id) >= math.max(first_since[queue], 1) or redis.call('LPOS', pending, id, 'RANK', '-1')
end

-- due_time is 0 for a task that is not delayed, and nil for one that is lost.
local function due_time(queue, id)
  local state = redis.call('HGET', task_key(queue, id), 'state')
  if state == 'scheduled' or state == 'retry' then
    return tonumber(redis.call('ZSCORE', queue_key(queue, state), id))
  elseif state == 'pending' and is_queued(queue, id) or state == 'active' and redis.call('ZSCORE', queue_key(queue, 'lease'), id) then
    return 0
  elseif state == 'pending' or state == 'active' then
    redis.call('LREM', queue_key(queue, 'active'), '0', id)
    redis.call('DEL', task_key(queue, id))
  end
  return nil
end

local entries = redis.call('HGETALL', tasks)
if #entries == 0 then
  redis.call('ZREM', checks, run)
  return {}
end
local lost, first_due = {}, math.huge
for i = 1, #entries, 2 do
  local field, value = entries[i], entries[i + 1]
  local due
  if field == 'drain' then
    due = due_time(scheduler_queue, value)
    if not due then
      enqueue_drain(tasks, drain_id, drain_message)
    end
  else
    due = due_time(string.match(value, ':(%S+)'), run .. ':' .. field)
    if not due then
      table.insert(lost, field)
      table.insert(lost, value)
    end
  end
  first_due = math.min(first_due, due or 0)
end
redis.call('ZADD', checks, math.max(math.ceil(first_due), tonumber(next_check())), run)
return lost
