-- Functions for the calls of a bundle, which write each queue once, at the end.

local actives, pendings = {}, {}
gathered[#gathered + 1] = { actives, function(queue, ...) redis.call('LPUSH', queue_key(queue, 'active'), ...) end }
gathered[#gathered + 1] = { pendings, make_pending }

local function enqueue_later(queue, id, message)
  store_pending(queue, id, message)
  gather(pendings, queue, id)
end

local lease

-- activate enqueues a task and dequeues it at once, for the caller's own server.
local function activate(queue, id, message)
  redis.call('HSET', task_key(queue, id), 'msg', message, 'state', 'active')
  lease = lease or lease_end()
  gather(actives, queue, id)
  add_later(queue_key(queue, 'lease'), lease, id)
end

