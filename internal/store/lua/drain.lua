-- A run has at most one drain task, which applies whatever its mailbox holds.

local scheduler_queue = 'stride.scheduler'

local function enqueue_drain(tasks, id, message)
  redis.call('HSET', tasks, 'drain', id)
  enqueue(scheduler_queue, id, message)
end

-- drain_now hurries the run's drain, or enqueues the one that is offered.
local function drain_now(tasks, id, message)
  local drain = redis.call('HGET', tasks, 'drain')
  if drain then
    expedite(scheduler_queue, drain, 'scheduled')
  else
    enqueue_drain(tasks, id, message)
  end
end

