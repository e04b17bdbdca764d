-- Makes a revision current. An earlier tick stays, so that publishing never
-- drops one that is due; a scheduler passes over it if it is no longer a tick.
--
-- KEYS: current, ticks
-- ARGV: the workflow, the revision, its next tick (or '')

redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
if ARGV[3] ~= '' then
  redis.call('ZADD', KEYS[2], 'LT', ARGV[3], ARGV[1])
end
return 0
