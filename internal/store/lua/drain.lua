-- A run has at most one drain task, which applies whatever its mailbox holds.

local scheduler_queue = 'stride.scheduler'

local function enqueue_drain(tasks, id, message, nanos)
  redis.call('HSET', tasks, 'drain', id)
  enqueue(scheduler_queue, id, message, nanos)
end

