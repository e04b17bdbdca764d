-- Makes an active task a scheduled one, listed under the cause of its wait.
--
-- ARGV: queue, the task's ID, the cause, the seconds until it is due

local queue, id, cause = ARGV[1], ARGV[2], ARGV[3]
if redis.call('LREM', queue_key(queue, 'active'), '-1', id) == 1 then
  redis.call('ZREM', queue_key(queue, 'lease'), id)
  redis.call('HSET', task_key(queue, id), 'state', 'scheduled')
  redis.call('ZADD', queue_key(queue, 'scheduled'), clock() + ARGV[4], id)
  line_up(queue, id, prefix .. 'held:' .. cause, table.concat({ clock() }))
  redis.call('SADD', prefix .. 'held', cause)
end
return 0
