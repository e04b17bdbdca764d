-- Functions on Asynq's queues, for the script that follows. They write what
-- Asynq's own scripts would, and wake a server where Asynq would leave it to poll.

-- lease_end is the score of a lease that is taken now.
local function lease_end()
  return tostring(clock() + <lease>)
end

local function queue_key(queue, name)
  return 'asynq:{<tag>' .. queue .. '}:' .. name
end

local function task_key(queue, id)
  return 'asynq:{<tag>' .. queue .. '}:t:' .. id
end

-- wake leaves one wake-up for the servers that wait on a queue.
local function wake(queue)
  local wake_ups = prefix .. 'wake:' .. queue
  if redis.call('EXISTS', wake_ups) == 0 then
    redis.call('LPUSH', wake_ups, '1')
    redis.call('SADD', prefix .. 'queues', queue)
  end
end

-- A server waits only after it has seen the queue empty, so only the first
-- tasks need to wake one.
local function make_pending(queue, ...)
  if redis.call('LPUSH', queue_key(queue, 'pending'), ...) == select('#', ...) then
    wake(queue)
  end
end

local function store_pending(queue, id, message)
  redis.call('HSET', task_key(queue, id), 'msg', message, 'state', 'pending', 'pending_since', now_nanos())
end

local function enqueue(queue, id, message)
  store_pending(queue, id, message)
  make_pending(queue, id)
end

-- state is 'scheduled' or 'retry'.
local function enqueue_at(queue, id, message, state, score)
  redis.call('HSET', task_key(queue, id), 'msg', message, 'state', state)
  redis.call('ZADD', queue_key(queue, state), score, id)
  redis.call('SADD', prefix .. 'queues', queue)
end

-- line_up lists a delayed task in a sorted set, until it is expedited or deleted.
local function line_up(queue, id, line, score)
  redis.call('HSET', task_key(queue, id), 'line', line)
  redis.call('ZADD', line, score, id)
end

local function leave_line(queue, id)
  local line = redis.call('HGET', task_key(queue, id), 'line')
  if line then
    redis.call('ZREM', line, id)
  end
end

-- expedite makes a delayed task pending, if it still is in that state.
local function expedite(queue, id, state)
  if redis.call('ZREM', queue_key(queue, state), id) == 1 then
    leave_line(queue, id)
    redis.call('HSET', task_key(queue, id), 'state', 'pending', 'pending_since', now_nanos())
    make_pending(queue, id)
  end
end

-- delete_delayed deletes a task that is not due yet. A pending one is left to
-- be delivered and found stale: taking it out would cost a scan of the queue.
local function delete_delayed(queue, id)
  local state = redis.call('HGET', task_key(queue, id), 'state')
  if state == 'scheduled' or state == 'retry' then
    redis.call('ZREM', queue_key(queue, state), id)
    leave_line(queue, id)
    redis.call('DEL', task_key(queue, id))
  end
end

