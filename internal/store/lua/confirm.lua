-- Writes to a run without changing it, so that a WAIT on this connection covers
-- all that the run has had.
--
-- KEYS: run
-- ARGV: the version that was read
-- Reply: 1, or 0 if a failover has lost that version

local version = redis.call('HGET', KEYS[1], '_version')
if (tonumber(version) or 0) < tonumber(ARGV[1]) then
  return 0
end
go_past_maxmemory()
redis.call('HSET', KEYS[1], '_version', version)
return 1
