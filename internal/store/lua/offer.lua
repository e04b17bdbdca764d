-- Picks parked tasks of a dependency, for grant.lua.
--
-- ARGV: name, how many from each queue, 'oldest', 'newest' or 'any', then the queues
-- Reply: for each task "<queue> <ID>", and since when it has waited

local name, count, pick = ARGV[1], ARGV[2], ARGV[3]
local reply = {}
for i = 4, #ARGV do
  local queue = ARGV[i]
  local line, tasks = line_key(queue, name), {}
  if redis.call('EXISTS', line) == 1 and redis.call('EXISTS', queue_key(queue, 'paused')) == 0 then
    if pick == 'oldest' then
      tasks = redis.call('ZRANGE', line, 0, count - 1, 'WITHSCORES')
    elseif pick == 'newest' then
      tasks = redis.call('ZRANGE', line, -1, -1, 'WITHSCORES')
    else
      tasks = redis.call('ZRANDMEMBER', line, 1, 'WITHSCORES')
    end
  end
  for j = 1, #tasks, 2 do
    reply[#reply + 1] = queue .. ' ' .. tasks[j]
    reply[#reply + 1] = tonumber(tasks[j + 1])
  end
end
return reply
