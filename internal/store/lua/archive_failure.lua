-- Records why runs could not move, for a while. On a full Redis that matters most.
--
-- KEYS: the record
-- ARGV: the error, the milliseconds for which it stands

go_past_maxmemory()
return redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
