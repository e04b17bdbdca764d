-- Does for several tasks what Asynq's dequeue script does for one.
--
-- ARGV: queue, the most tasks to take, seconds of lease
-- Reply: id, message, id, message...

local queue, most = ARGV[1], tonumber(ARGV[2])
if redis.call('EXISTS', queue_key(queue, 'paused')) == 1 then
  return {}
end
local pending = queue_key(queue, 'pending')
local ids = redis.call('RPOP', pending, ARGV[2])
if not ids then
  return {}
end

local expiry = tostring(redis.call('TIME')[1] + ARGV[3])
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
    reply[2 * n - 1], reply[2 * n] = id, message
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
