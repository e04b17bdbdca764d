-- requeue puts an active task back at the front of its queue.
local function requeue(queue, id)
  redis.call('ZREM', queue_key(queue, 'lease'), id)
  if redis.call('LREM', queue_key(queue, 'active'), -1, id) == 1 then
    redis.call('HSET', task_key(queue, id), 'state', 'pending')
    redis.call('RPUSH', queue_key(queue, 'pending'), id)
    ring(queue)
  end
end

