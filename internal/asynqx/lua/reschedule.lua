-- reschedule makes an active task a scheduled one. It is false if the task was not active.
local function reschedule(queue, id, score)
  if redis.call('LREM', queue_key(queue, 'active'), '-1', id) == 0 then
    return false
  end
  redis.call('ZREM', queue_key(queue, 'lease'), id)
  redis.call('HSET', task_key(queue, id), 'state', 'scheduled')
  redis.call('ZADD', queue_key(queue, 'scheduled'), score, id)
  return true
end

