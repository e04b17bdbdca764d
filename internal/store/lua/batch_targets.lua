-- Stores some of the runs of a batch that has yet to begin. It may be the batch
-- that cancels what fills Redis.
--
-- KEYS: its runs
-- ARGV: the seconds to keep them, then each one's place and target

go_past_maxmemory()
redis.call('HSET', KEYS[1], unpack(ARGV, 2))
return redis.call('EXPIRE', KEYS[1], ARGV[1])
