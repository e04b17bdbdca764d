-- The writes of which commit.lua makes up a step.

local call = redis.call

-- Of the step in hand.
local id, run, head, tasks, input, watchers, receipt, receipt_value, reply

-- notify sends a message to the channels that a field lists, once.
local function notify(key, field, channels, message)
  if channels then
    call('HDEL', key, field)
    for channel in string.gmatch(channels, '%S+') do
      call('PUBLISH', channel, message)
    end
  end
end

local operations = { enqueue = enqueue_later, enqueue_at = enqueue_at, line_up = line_up, redis = call }

function operations.save(new_head, version, ...)
  head = new_head
  if receipt then
    call('HSET', run, 'head', head, '_version', version, receipt, receipt_value, ...)
  else
    call('HSET', run, 'head', head, '_version', version, ...)
  end
end

function operations.put(...)
  call('HSET', run, ...)
end

function operations.delete(...)
  call('HDEL', run, ...)
end

function operations.list(member, ...)
  for i = 1, select('#', ...) do
    add_later(select(i, ...), '0', member)
  end
end

function operations.unlist(member, ...)
  for i = 1, select('#', ...) do
    remove_later(select(i, ...), member)
  end
end

function operations.record(...)
  call('RPUSH', events_prefix .. id, ...)
end

function operations.issue(...)
  call('HSET', tasks, ...)
end

function operations.use_up()
  call('HDEL', tasks, input)
end

local paused = {}

function operations.keep(queue, task, message, field, claimed_entry)
  paused[queue] = paused[queue] or call('EXISTS', queue_key(queue, 'paused'))
  if paused[queue] == 0 then
    activate(queue, task, message)
    call('HSET', tasks, field, claimed_entry)
    reply = 'kept'
  else
    enqueue_later(queue, task, message)
    call('HSET', tasks, field, string.match(claimed_entry, '^%S+'))
  end
end

-- tell is for those who wait for the run to settle. A packed head saves them a read.
function operations.tell()
  if watchers then
    notify(run, '_watchers', watchers, id .. '\n' .. (is_packed(head) and head or ''))
  end
end

function operations.watch(channel)
  if not string.find(watchers or '', channel, 1, true) then
    call('HSET', run, '_watchers', (watchers or '') .. ' ' .. channel)
  end
end

function operations.check()
  add_later(checks, next_check(), id)
end

function operations.uncheck()
  if call('EXISTS', tasks) == 0 then
    remove_later(checks, id)
  end
end

function operations.finish(at)
  add_later(ended, at, id)
end

function operations.drain(has_work, task, message)
  if has_work == '1' or call('EXISTS', mail_prefix .. id) == 1 then
    drain_now(tasks, task, message)
  end
end

-- A recall has the report to give if the task never starts.
function operations.revoke(field, report)
  local queue, claim = string.match(call('HGET', tasks, field) or '', ':(%S+) ?(.*)')
  if claim == '' then
    call('HDEL', tasks, field)
    delete_delayed(queue, id .. ':' .. field)
    if report then
      call('RPUSH', mail_prefix .. id, report)
    end
  elseif claim and not report then -- it stays, so that how its call ends is recorded; its process is told
    call('PUBLISH', tell_prefix .. string.match(claim, '^[^.]+'), id .. ':' .. field .. '\nrevoked')
  end
end

function operations.mail(to, report, cancels, task, message)
  if call('EXISTS', run_prefix .. to) == 1 then
    if cancels == '1' then
      call('HSET', run_prefix .. to, '_doomed', '1')
    end
    call('RPUSH', mail_prefix .. to, report)
    drain_now(tasks_prefix .. to, task, message)
    add_later(checks, next_check(), to)
  end
end

function operations.need(ancestor, needs_someone)
  local key = run_prefix .. ancestor
  if call('EXISTS', key) == 1 and call('HINCRBY', key, '_needy', needs_someone == '1' and '1' or '-1') > 0 then
    notify(key, '_watchers', call('HGET', key, '_watchers'), ancestor)
  end
end

