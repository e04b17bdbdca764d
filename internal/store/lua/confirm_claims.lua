-- Checks claims, and writes without changing anything, so that a WAIT on this
-- connection covers them and all that came before.
--
-- ARGV: for each claim its run's tasks, its field and its entry
-- Reply: for each 1, or 0 if it has been given up on, or lost in a failover

local reply, written = {}, false
for i = 1, #ARGV, 3 do
  local stands = redis.call('HGET', ARGV[i], ARGV[i + 1]) == ARGV[i + 2]
  if stands and not written then
    go_past_maxmemory()
    redis.call('HSET', ARGV[i], ARGV[i + 1], ARGV[i + 2])
    written = true
  end
  reply[#reply + 1] = stands and 1 or 0
end
return reply
