-- Counts the tasks of each queue.
--
-- Reply: for each its name; its pending, active, scheduled, retry and archived
--        tasks; the milliseconds that the oldest pending one has waited; 1 if paused

local reply = {}
for _, queue in ipairs(redis.call('SMEMBERS', prefix .. 'queues')) do
  local oldest = redis.call('LINDEX', queue_key(queue, 'pending'), -1)
  local since = oldest and redis.call('HGET', task_key(queue, oldest), 'pending_since')
  for _, value in ipairs({
    queue,
    redis.call('LLEN', queue_key(queue, 'pending')),
    redis.call('LLEN', queue_key(queue, 'active')),
    redis.call('ZCARD', queue_key(queue, 'scheduled')),
    redis.call('ZCARD', queue_key(queue, 'retry')),
    redis.call('ZCARD', queue_key(queue, 'archived')),
    since and since ~= '0' and math.max(math.floor(now_millis() - since / 1000000), 0) or 0,
    redis.call('EXISTS', queue_key(queue, 'paused')),
  }) do
    reply[#reply + 1] = value
  end
end
return reply
