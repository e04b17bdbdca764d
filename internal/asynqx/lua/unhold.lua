-- Makes held tasks pending, oldest first.
--
-- ARGV: queue, the cause, the most tasks

local queue, line = ARGV[1], prefix .. 'held:' .. ARGV[2]
for _, id in ipairs(redis.call('ZRANGE', line, 0, ARGV[3] - 1)) do
  redis.call('ZREM', line, id)
  expedite(queue, id, 'scheduled')
end
if redis.call('EXISTS', line) == 0 then
  redis.call('SREM', prefix .. 'held', ARGV[2])
end
return 0
