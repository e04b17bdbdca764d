-- Says how many parked tasks may go, as far as the breaker, its ramp, the limits
-- and the workers' handlers allow, and grants that to those on offer. Each counts
-- against all these until a worker has asked admit.lua about it.
--
-- ARGV: name, the worker, how many more calls it has room for (it may be
--       negative), its queues with spaces between, then the tasks on offer in
--       order, each as "<queue> <ID>"
-- Reply: how many to offer, how to pick them ('oldest', 'newest' or 'any'), 1 if
--        they go to the front of their queues, the queues with room, and the tasks to release

local batch, room_lasts, arrival_lasts, overdue = 500, 1000, 5000, 100
-- The ramp starts at this many tasks a second. Each adds ln 2, so it doubles every second.
local ramp_start, ramp_gain = 10, 0.693
local rooms, first_offer = rooms_prefix .. name, 5

-- room_by_queue sums what the live workers of each queue have said.
local function room_by_queue(coming)
  redis.call('HSET', rooms, ARGV[2], (now + room_lasts) .. ' ' .. ARGV[3] .. ' ' .. ARGV[4])
  redis.call('PEXPIRE', rooms, room_lasts)
  local sums, said = {}, redis.call('HGETALL', rooms)
  for i = 1, #said, 2 do
    local expiry, room, queues = string.match(said[i + 1], '^(%S+) (%S+) (.*)')
    if tonumber(expiry) < now then
      redis.call('HDEL', rooms, said[i])
    else
      for queue in string.gmatch(queues, '%S+') do
        sums[queue] = (sums[queue] or -coming) + room
      end
    end
  end
  return sums
end

if state == 'forced_open' or state == 'open' and now < open_until then
  return { 0, 'oldest', 0, {}, {} }
end
redis.call('ZREMRANGEBYSCORE', released, '-inf', now)
local coming = redis.call('ZCARD', released)
local sums, queues, most_room = room_by_queue(coming), {}, 0
for queue, room in pairs(sums) do
  if room > 0 then
    queues[#queues + 1], most_room = queue, most_room + room
  end
end

local settings = redis.call('HMGET', record, 'rate', 'concurrency', 'ramp')
local allowed = allowance(tonumber(settings[1]) or 0, tonumber(settings[2]) or 0)
local ramp = state ~= 'open' and settings[3] and ramp_start + ramp_gain * settings[3]
if state == 'open' then
  allowed = math.min(allowed, 1)
end
local most, ramp_due = math.min(allowed - coming, most_room, batch), nil
if ramp then
  local calls
  calls, ramp_due = paced('ramp_due', ramp)
  most = math.min(most, calls)
end
-- A task that has a scarce place kept for it goes to the front of its queue.
local urgent = allowed < math.huge and 1 or 0

if #ARGV < first_offer then
  -- A probe is by turns the newest task and any, so that one whose own input
  -- makes it fail cannot keep the breaker open.
  local pick = 'oldest'
  if state == 'open' and most > 0 then
    pick = redis.call('HINCRBY', record, 'picks', 1) % 2 == 1 and 'newest' or 'any'
  end
  -- Releasing again finds the tasks that ended unasked, as those of a paused run
  -- do, and those whose worker died before it released them.
  local late = redis.call('ZRANGEBYSCORE', released, '-inf', now + arrival_lasts - overdue, 'LIMIT', 0, 32)
  return { math.max(most, 0), pick, urgent, queues, late }
end

local granted = {}
for i = first_offer, #ARGV do
  local queue = string.match(ARGV[i], '^%S+')
  if #granted < most and (sums[queue] or 0) > 0 and redis.call('ZADD', released, 'NX', now + arrival_lasts, ARGV[i]) == 1 then
    granted[#granted + 1], sums[queue] = ARGV[i], sums[queue] - 1
  end
end
redis.call('PEXPIRE', released, arrival_lasts)
if ramp and #granted > 0 then
  redis.call('HSET', record, 'ramp', settings[3] + #granted, 'ramp_due', ramp_due + #granted * 1000 / ramp)
end
return { 0, 'oldest', urgent, queues, granted }
