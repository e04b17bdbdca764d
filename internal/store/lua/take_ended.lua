-- Takes the finished runs that are due to leave Redis, and puts them off so that
-- no other scheduler takes them too. One that does not leave comes up again.
--
-- KEYS: ended
-- ARGV: the last score that is due, the score to put them off to, the most runs to take
-- Reply: how many were due, and the ID and head of each that is idle

go_past_maxmemory()
local due, idle = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', '0', ARGV[3]), {}
for _, run in ipairs(due) do
  local head = redis.call('HGET', run_prefix .. run, 'head')
  if not head then
    redis.call('ZREM', KEYS[1], run)
  else
    redis.call('ZADD', KEYS[1], ARGV[2], run)
    if is_idle(run) then
      idle[#idle + 1] = run
      idle[#idle + 1] = head
    end
  end
end
return { #due, idle }
