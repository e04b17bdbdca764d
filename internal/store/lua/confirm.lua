-- Writes to a run without changing it, so that a WAIT on this connection covers
-- all that the run has had.
--
-- KEYS: run, events
-- ARGV: the version that was read, and the time of its event as the history has it
-- Reply: 1, or 0 if a failover has lost that version

local event = redis.call('LINDEX', KEYS[2], ARGV[1] - 1)
if not event or string.match(event, '^%S+') ~= ARGV[2] then
  return 0
end
go_past_maxmemory()
redis.call('HSET', KEYS[1], '_version', redis.call('HGET', KEYS[1], '_version'))
return 1
