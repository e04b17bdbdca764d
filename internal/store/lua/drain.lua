-- A run has at most one drain task, which applies whatever its mailbox holds.

local scheduler_queue = 'stride.scheduler'

local function enqueue_drain(tasks, id, message, nanos)
  redis.call('HSET', tasks, 'drain', id)
  enqueue(scheduler_queue, id, message, nanos)
end

-- drain_now hurries the run's drain, or enqueues the one that is offered.
local function drain_now(tasks, id, message, nanos)
  local drain = redis.call('HGET', tasks, 'drain')
  if drain then
    expedite(scheduler_queue, drain, 'scheduled', nanos)
  else
    enqueue_drain(tasks, id, message, nanos)
  end
end

