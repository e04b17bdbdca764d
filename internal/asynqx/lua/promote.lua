-- Makes due tasks pending, by Redis's clock and to the millisecond. It also
-- wakes servers for tasks that plain Asynq clients enqueued, since they do not.
--
-- ARGV: the most tasks to move from each set
-- Reply: 1 if more are due, else 0

go_past_maxmemory()
local now = table.concat({ clock() }, '.')
local more = 0
for _, queue in ipairs(redis.call('SMEMBERS', prefix .. 'queues')) do
  for _, state in ipairs({ 'scheduled', 'retry' }) do
    local due = redis.call('ZRANGEBYSCORE', queue_key(queue, state), '-inf', now, 'LIMIT', '0', ARGV[1])
    for _, id in ipairs(due) do
      expedite(queue, id, state)
    end
    if #due == tonumber(ARGV[1]) then
      more = 1
    end
  end
  if redis.call('EXISTS', queue_key(queue, 'pending')) == 1 and redis.call('EXISTS', queue_key(queue, 'paused')) == 0 then
    wake(queue)
  end
end
return more
