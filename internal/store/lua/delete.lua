-- Deletes a key, also on a full Redis. It writes even if there is none, so that a
-- WAIT on this connection covers an earlier deletion too.
--
-- KEYS: the key
-- Reply: 0

redis.call('DEL', KEYS[1])
redis.call('SET', KEYS[1], '')
redis.call('DEL', KEYS[1])
return 0
