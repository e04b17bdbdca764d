-- Estimates the memory that the tasks held for a cause take, from a few of them.
--
-- ARGV: queue, the cause
-- Reply: the bytes

local line, besides_message = prefix .. 'held:' .. ARGV[2], 400
local count, bytes = redis.call('ZCARD', line), 0
if count == 0 then
  return 0
end
local sample = redis.call('ZRANDMEMBER', line, 32)
for _, id in ipairs(sample) do
  bytes = bytes + redis.call('HSTRLEN', task_key(ARGV[1], id), 'msg') + besides_message
end
return math.floor(bytes / #sample * count)
