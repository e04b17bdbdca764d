-- Does for several tasks what Asynq's dequeue script does for one. It saves a
-- command by setting pending_since to 0, which Asynq reads as none. The server's own
-- Lua comes before it, and defines on_take(queue, ids).
--
-- ARGV: queue, the most tasks to take, the millisecond after which to take none,
--       then on_take's own
-- Reply: nothing, or the tasks' IDs, their messages, and what on_take returned

local queue, most = ARGV[1], tonumber(ARGV[2])
if now_millis() > tonumber(ARGV[3]) or redis.call('EXISTS', queue_key(queue, 'paused')) == 1 then
  return {}
end
local pending = queue_key(queue, 'pending')
local ids = redis.call('RPOP', pending, ARGV[2])
if not ids then
  return {}
end

local call, expiry, tasks = redis.call, lease_end(), task_key(queue, '')
local taken, messages, leases, n = {}, {}, {}, 0
for i = 1, #ids do
  local id = ids[i]
  local key = tasks .. id
  local message = call('HGET', key, 'msg')
  if message then
    call('HSET', key, 'state', 'active', 'pending_since', '0')
    n = n + 1
    taken[n], messages[n], leases[2 * n - 1], leases[2 * n] = id, message, expiry, id
  end
end
if n > 0 then
  call('LPUSH', queue_key(queue, 'active'), unpack(taken))
  call('ZADD', queue_key(queue, 'lease'), unpack(leases))
end
-- This server is full, so pass the wake-up on to another.
if #ids == most and redis.call('EXISTS', pending) == 1 then
  wake(queue)
end
return { taken, messages, on_take(queue, taken) }
