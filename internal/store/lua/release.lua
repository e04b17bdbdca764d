-- Makes parked tasks pending.
--
-- ARGV: name, '1' to put them at the front of their queues, then each task as "<queue> <ID>"
-- Reply: those that are not on their way to a worker

local name, urgent, check_after = ARGV[1], ARGV[2] == '1', 10
local time = redis.call('TIME')
local gone = {}
for i = 3, #ARGV do
  local task = ARGV[urgent and #ARGV + 3 - i or i]
  local queue, id = string.match(task, '^(%S+) (.*)')
  redis.call('ZREM', line_key(queue, name), id)
  local was = redis.call('HGET', task_key(queue, id), 'state')
  if was == 'scheduled' or was == 'retry' then
    expedite(queue, id, was, time[1] .. string.format('%06d', time[2]) .. '000')
    if urgent then
      redis.call('LMOVE', queue_key(queue, 'pending'), queue_key(queue, 'pending'), 'LEFT', 'RIGHT')
    end
  elseif was ~= 'pending' then
    gone[#gone + 1] = task
  end
  -- The run's next check had been put off until the task was due.
  redis.call('ZADD', checks, 'XX', 'LT', time[1] + check_after, string.match(id, '^(.*):'))
end
return gone
