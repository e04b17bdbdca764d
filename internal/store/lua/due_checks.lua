-- Takes the runs that are due for a check, and puts their next check off so
-- that no other scheduler takes them too.
--
-- ARGV: the most runs to take
-- Reply: their IDs

go_past_maxmemory()
local runs = redis.call('ZRANGEBYSCORE', checks, '-inf', clock(), 'LIMIT', '0', ARGV[1])
for _, run in ipairs(runs) do
  redis.call('ZADD', checks, next_check(), run)
end
return runs
