-- Makes an archive this Redis's, unless it has one. A full Redis needs it most.
--
-- KEYS: archive
-- ARGV: the archive's ID
-- Reply: the ID of this Redis's archive

go_past_maxmemory()
redis.call('SETNX', KEYS[1], ARGV[1])
return redis.call('GET', KEYS[1])
