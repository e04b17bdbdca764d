-- Stores a token. A full Redis takes it too, as an operator may need one to get in.
--
-- KEYS: the tokens, their list, and then the sets of the token's holders
-- ARGV: its ID, its record, its member in the list, the number of those sets
-- Reply: 0

go_past_maxmemory()
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('ZADD', KEYS[2], 0, ARGV[3])
for i = 3, 2 + ARGV[4] do
  redis.call('SADD', KEYS[i], ARGV[1])
end
return 0
