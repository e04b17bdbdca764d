-- Deletes a token, also on a full Redis.
--
-- KEYS: the tokens, their list, the revoked names, and then the sets of the token's holders
-- ARGV: its ID, its name, its member in the list, the number of those sets
-- Reply: 0

go_past_maxmemory()
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('ZREM', KEYS[2], ARGV[3])
redis.call('SADD', KEYS[3], ARGV[2])
for i = 4, 3 + ARGV[4] do
  redis.call('SREM', KEYS[i], ARGV[1])
end
-- If go-redis sends this again, a WAIT after it needs a write to wait for.
redis.call('SET', prefix, '')
redis.call('DEL', prefix)
return 0
