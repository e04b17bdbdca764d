-- Writes fields of the proxies' hash, unless one that was read has changed since.
-- It works on a full Redis. An empty value stands for no field.
--
-- KEYS: the hash, which is in no partition
-- ARGV: how many fields were read; each of them and its value; then each to write and its value
-- Reply: 1, or 0 if the fields must be read again

local proxies, last_read = KEYS[1], 1 + 2 * ARGV[1]
for i = 2, last_read, 2 do
  if (redis.call('HGET', proxies, ARGV[i]) or '') ~= ARGV[i + 1] then
    return 0
  end
end
-- A full Redis checks only a script's first write. The next gives a WAIT something
-- to wait for, even when this repeats a removal.
redis.call('HDEL', proxies, '')
redis.call('HSET', proxies, '', '')
redis.call('HDEL', proxies, '')
for i = last_read + 1, #ARGV, 2 do
  if ARGV[i + 1] == '' then
    redis.call('HDEL', proxies, ARGV[i])
  else
    redis.call('HSET', proxies, ARGV[i], ARGV[i + 1])
  end
end
return 1
