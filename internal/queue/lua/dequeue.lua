-- Does for several tasks what Asynq's dequeue script does for one. The server's
-- own Lua comes before it, and defines on_take(queue, id).
--
-- ARGV: queue, the most tasks to take, the millisecond after which to take none,
--       then on_take's own
-- Reply: for each task its ID, its message, and what on_take returned

local queue, most = ARGV[1], tonumber(ARGV[2])
if now_millis() > tonumber(ARGV[3]) or redis.call('EXISTS', queue_key(queue, 'paused')) == 1 then
  return {}
end
local pending = queue_key(queue, 'pending')
local ids = redis.call('RPOP', pending, ARGV[2])
if not ids then
  return {}
end

local expiry = lease_end()
local taken, leases, reply = {}, {}, {}
for _, id in ipairs(ids) do
  local key = task_key(queue, id)
  local message = redis.call('HGET', key, 'msg')
  if message then
    redis.call('HSET', key, 'state', 'active')
    redis.call('HDEL', key, 'pending_since')
    local n = #taken + 1
    taken[n] = id
    leases[2 * n - 1], leases[2 * n] = expiry, id
    reply[3 * n - 2], reply[3 * n - 1], reply[3 * n] = id, message, on_take(queue, id) or 0
  end
end
if #taken > 0 then
  redis.call('LPUSH', queue_key(queue, 'active'), unpack(taken))
  redis.call('ZADD', queue_key(queue, 'lease'), unpack(leases))
end
-- This server is full, so pass the wake-up on to another.
if #ids == most and redis.call('EXISTS', pending) == 1 then
  ring(queue)
end
return reply
