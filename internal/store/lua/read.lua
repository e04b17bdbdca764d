-- Reads a run and, if it is less settled than the reader wants, has the next
-- commit that leaves it settled tell the reader's channel.
--
-- KEYS: run
-- ARGV: how settled the reader wants it, the channel
-- Reply: {'ok', snapshot...}

local run, channel = KEYS[1], ARGV[2]
local found = redis.call('HMGET', run, '_settled', '_watchers')
if found[1] and found[1] < ARGV[1] then
  local watchers = found[2] or ''
  if not string.find(watchers, channel, 1, true) then
    redis.call('HSET', run, '_watchers', watchers .. ' ' .. channel)
  end
end
return snapshot({ 'ok' }, run, 3)
