-- Requeues the tasks of servers that have stopped extending their leases, and dates
-- the tasks that have been put back.
-- Silence counts only while Redis is known to have accepted writes: after an
-- outage, live servers get the whole time again.
--
-- KEYS: a hash of when this script last ran, and since when it has run with no gap
-- ARGV: seconds of silence allowed, seconds that make a gap
-- Reply: the names of the queues

go_past_maxmemory()
local silence, gap = tonumber(ARGV[1]), tonumber(ARGV[2])
local now = tonumber((clock()))
local seen = redis.call('HMGET', KEYS[1], 'last', 'since')
local since = tonumber(seen[2])
if not seen[1] or math.abs(now - seen[1]) > gap then
  since = now
end
redis.call('HSET', KEYS[1], 'last', now, 'since', since)

-- A task that is put back, here or by Asynq, or run from the monitor, has no
-- pending_since, and a queue's age is that of its first task. So those at the front
-- take the time of the task behind them, which also keeps the queue in order of time.
local function date_front(queue)
  local pending, undated, time = queue_key(queue, 'pending'), {}, now_nanos()
  for place = 1, 1000 do
    local id = redis.call('LINDEX', pending, -place)
    local key = id and task_key(queue, id)
    local found = key and redis.call('HMGET', key, 'pending_since', 'state')
    if not found then
      break
    elseif (found[1] or '0') ~= '0' then
      time = tonumber(found[1]) < tonumber(time) and found[1] or time
      break
    elseif found[2] then
      undated[#undated + 1] = key
    end
  end
  for _, key in ipairs(undated) do
    redis.call('HSET', key, 'pending_since', time)
  end
end

local queues = redis.call('SMEMBERS', prefix .. 'queues')
if now - since >= silence then
  for _, queue in ipairs(queues) do
    local key = queue_key(queue, 'lease')
    for _, id in ipairs(redis.call('ZRANGEBYSCORE', key, '-inf', lease_end() - silence, 'LIMIT', '0', '1000')) do
      redis.call('ZREM', key, id)
      if redis.call('LREM', queue_key(queue, 'active'), '-1', id) == 1 then
        redis.call('HSET', task_key(queue, id), 'state', 'pending')
        redis.call('RPUSH', queue_key(queue, 'pending'), id)
        wake(queue)
      end
    end
  end
end
for _, queue in ipairs(queues) do
  date_front(queue)
end
return queues
