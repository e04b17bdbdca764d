-- Makes parked tasks pending.
--
-- ARGV: name, '1' to put them at the front of their queues, then each task as "<queue> <ID>"
-- Reply: those that are not on their way to a worker

local name, urgent = ARGV[1], ARGV[2] == '1'
local gone = {}
for i = 3, #ARGV do
  local task = ARGV[urgent and #ARGV + 3 - i or i]
  local queue, id = string.match(task, '^(%S+) (.*)')
  redis.call('ZREM', line_key(queue, name), id)
  local was = redis.call('HGET', task_key(queue, id), 'state')
  if was == 'scheduled' or was == 'retry' then
    expedite(queue, id, was)
    if urgent then
      redis.call('LMOVE', queue_key(queue, 'pending'), queue_key(queue, 'pending'), 'LEFT', 'RIGHT')
    end
  elseif was ~= 'pending' then
    gone[#gone + 1] = task
  end
  -- The run's next check had been put off until the task was due.
  redis.call('ZADD', checks, 'XX', 'LT', next_check(), string.match(id, '^(.*):'))
end
return gone
