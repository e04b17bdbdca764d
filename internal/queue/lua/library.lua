-- Functions on Asynq's queues, for the script that follows. They write what
-- Asynq's own scripts would, and wake a server where Asynq would leave it to poll.

local prefix = '<prefix>'

-- A full Redis refuses only a script's first write, and only one that may take
-- memory. Runs in flight must go on, as only their ends can free any.
local function go_past_maxmemory()
  redis.call('DEL', prefix)
end

-- refusal_of_memory is the error with which a full Redis would refuse the script's
-- first write, or nil. It changes nothing.
local function refusal_of_memory()
  local reply = redis.pcall('ZADD', prefix, 'XX', '0', '')
  return type(reply) == 'table' and reply.err or nil
end

local time

-- clock is Redis's time when a script first asks: whole seconds, and six digits of
-- microseconds. They are text, as Lua would round a longer number.
local function clock()
  if not time then
    time = redis.call('TIME')
    time[2] = string.format('%06d', time[2])
  end
  return time[1], time[2]
end

local function now_millis()
  local seconds, micros = clock()
  return seconds * 1000 + math.floor(micros / 1000)
end

local nanos

local function now_nanos()
  nanos = nanos or table.concat({ clock() }) .. '000'
  return nanos
end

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

-- ring leaves one token for the servers that wait on a queue.
local function ring(queue)
  local bell = prefix .. 'wake:' .. queue
  if redis.call('EXISTS', bell) == 0 then
    redis.call('LPUSH', bell, '1')
    redis.call('SADD', prefix .. 'queues', queue)
  end
end

-- A server waits only after it has seen the queue empty, so only the first
-- tasks need to ring.
local function make_pending(queue, ...)
  if redis.call('LPUSH', queue_key(queue, 'pending'), ...) == select('#', ...) then
    ring(queue)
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

