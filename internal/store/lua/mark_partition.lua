-- Records which installation a partition of a cluster belongs to.
--
-- KEYS: the partition's record
-- ARGV: the installation's ID

go_past_maxmemory()
redis.call('SET', KEYS[1], ARGV[1], 'NX')
return 0
