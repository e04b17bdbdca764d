-- Records that a process is alive.
--
-- KEYS: its record, processes
-- ARGV: its ID, the record, the milliseconds that it lasts, the time, when it expires

-- A full Redis lets a script go on once it has written, and never refuses this write.
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', ARGV[4])
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return redis.call('ZADD', KEYS[2], ARGV[5], ARGV[1])
