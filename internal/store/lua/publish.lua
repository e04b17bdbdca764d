-- Gives a definition its version: the one that the same content had before, or
-- else the next. The source is kept either way, as its comments may be new.
--
-- KEYS: the workflow
-- ARGV: the digest, the source
-- Reply: the version

go_past_maxmemory() -- it may mend the runs that fill Redis
local version = redis.call('HGET', KEYS[1], 'd' .. ARGV[1])
if not version then
  version = redis.call('HINCRBY', KEYS[1], 'last', '1')
end
redis.call('HSET', KEYS[1], 'd' .. ARGV[1], version, 'v' .. version, ARGV[2])
return tonumber(version)
