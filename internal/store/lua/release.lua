-- Makes parked tasks pending, oldest first, as far as the breaker, its ramp, the
-- limits and the workers' handlers allow. Each counts against those until a
-- worker has asked admit.lua about it.
--
-- ARGV: name, the worker, how many more calls it has room for (it may be
--       negative), its queues with spaces between

local batch, room_lasts, arrival_lasts, check_after = 500, 1000, 5000, 10
-- The ramp starts at this many tasks a second. Each adds ln 2, so it doubles every second.
local ramp_start, ramp_gain = 10, 0.693
local rooms = rooms_prefix .. name

-- room_by_queue sums what the live workers of each queue have said.
local function room_by_queue()
  redis.call('HSET', rooms, ARGV[2], math.floor(now + room_lasts) .. ' ' .. ARGV[3] .. ' ' .. ARGV[4])
  redis.call('PEXPIRE', rooms, room_lasts)
  local sums, said = {}, redis.call('HGETALL', rooms)
  for i = 1, #said, 2 do
    local expiry, room, queues = string.match(said[i + 1], '^(%S+) (%S+) (.*)')
    if tonumber(expiry) < now then
      redis.call('HDEL', rooms, said[i])
    else
      for queue in string.gmatch(queues, '%S+') do
        sums[queue] = (sums[queue] or 0) + room
      end
    end
  end
  return sums
end

-- on_their_way leaves out tasks that ended unasked, as those of a paused run do.
local function on_their_way()
  redis.call('ZREMRANGEBYSCORE', released, '-inf', now)
  for _, member in ipairs(redis.call('ZRANGE', released, 0, 31)) do
    if redis.call('EXISTS', task_key(string.match(member, '^(%S+) (.*)'))) == 0 then
      redis.call('ZREM', released, member)
    end
  end
  return redis.call('ZCARD', released)
end

-- candidates for a probe are by turns the newest task and any, so that one whose
-- own input makes it fail cannot keep the breaker open.
local function candidates(line, count)
  if state ~= 'open' then
    return redis.call('ZRANGE', line, 0, count - 1, 'WITHSCORES')
  elseif redis.call('HINCRBY', record, 'picks', 1) % 2 == 1 then
    return redis.call('ZRANGE', line, -1, -1, 'WITHSCORES')
  end
  return redis.call('ZRANDMEMBER', line, 1, 'WITHSCORES')
end

-- choose merges the lines of the queues that have room.
local function choose(most, sums, coming)
  local tasks = {}
  for queue, room in pairs(sums) do
    local line, count = line_key(queue, name), math.min(most, room - coming)
    if count > 0 and redis.call('EXISTS', line) == 1 and redis.call('EXISTS', queue_key(queue, 'paused')) == 0 then
      local first = candidates(line, count)
      for i = 1, #first, 2 do
        table.insert(tasks, { queue = queue, id = first[i], since = tonumber(first[i + 1]) })
      end
    end
  end
  table.sort(tasks, function(a, b) return a.since < b.since or a.since == b.since and a.id < b.id end)
  return { unpack(tasks, 1, math.min(most, #tasks)) }
end

local function release(task, urgent)
  local queue, id = task.queue, task.id
  redis.call('ZREM', line_key(queue, name), id)
  local was = redis.call('HGET', task_key(queue, id), 'state')
  if was == 'scheduled' or was == 'retry' then
    expedite(queue, id, was, time[1] .. string.format('%06d', time[2]) .. '000')
    if urgent then
      redis.call('LMOVE', queue_key(queue, 'pending'), queue_key(queue, 'pending'), 'LEFT', 'RIGHT')
    end
    redis.call('ZADD', released, now + arrival_lasts, queue .. ' ' .. id)
    redis.call('PEXPIRE', released, arrival_lasts)
  end
  -- The run's next check had been put off until the task was due.
  redis.call('ZADD', checks, 'XX', 'LT', time[1] + check_after, string.match(id, '^(.*):'))
end

if state == 'forced_open' or state == 'open' and now < open_until then
  return 0
end
local sums, coming = room_by_queue(), on_their_way()
local settings = redis.call('HMGET', record, 'rate', 'concurrency', 'ramp')
local allowed = allowance(tonumber(settings[1]) or 0, tonumber(settings[2]) or 0)
local ramp = state ~= 'open' and settings[3] and ramp_start + ramp_gain * settings[3]
if state == 'open' then
  allowed = math.min(allowed, 1)
end
local most, ramp_due = math.min(allowed - coming, batch), nil
if ramp then
  local calls
  calls, ramp_due = paced('ramp_due', ramp)
  most = math.min(most, calls)
end

-- A task that has a scarce place kept for it goes to the front of its queue.
local tasks, urgent = choose(most, sums, coming), allowed < math.huge
for i = 1, #tasks do
  release(tasks[urgent and #tasks + 1 - i or i], urgent)
end
if ramp and #tasks > 0 then
  redis.call('HSET', record, 'ramp', settings[3] + #tasks, 'ramp_due', ramp_due + #tasks * 1000 / ramp)
end
return #tasks
