-- Takes the runs that are due for a check, and puts their next check off so
-- that no other scheduler takes them too.
--
-- KEYS: checks
-- ARGV: now, the time of the next check, the most runs to take
-- Reply: their IDs

go_past_maxmemory()
local runs = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', '0', ARGV[3])
for _, run in ipairs(runs) do
  redis.call('ZADD', KEYS[1], ARGV[2], run)
end
return runs
