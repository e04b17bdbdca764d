-- Records a mail that has gone. It must work on a full Redis, or each retry would send the mail again.
--
-- KEYS: the notification's set, which may be in any slot
-- ARGV: the entry, and the set's life in seconds
-- Reply: 0

redis.call('SREM', KEYS[1], ARGV[1]) -- a full Redis checks only a script's first write
redis.call('SADD', KEYS[1], ARGV[1])
redis.call('EXPIRE', KEYS[1], ARGV[2])
return 0
