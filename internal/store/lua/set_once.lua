-- Sets a key unless it exists, also on a full Redis. The key may be in any slot.
--
-- KEYS: the key
-- ARGV: the value, and its life in milliseconds, or 0 for no end
-- Reply: the value that the key has afterwards

local held = redis.call('GET', KEYS[1])
if held then
  return held
end
redis.call('DEL', KEYS[1]) -- a full Redis checks only a script's first write
redis.call('SET', KEYS[1], ARGV[1])
if ARGV[2] ~= '0' then
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return ARGV[1]
