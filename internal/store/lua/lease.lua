-- Renews or ends a call's leases: on its place under a concurrency limit, and on
-- the probe. A probe that has passed to another holder is left alone.
--
-- ARGV: name, the holder, 'renew', 'recovered' or 'end', and a length of time:
--       of the lease, or until the next probe

local holder, what, till = ARGV[2], ARGV[3], now + ARGV[4]
if what == 'renew' then
  if (tonumber(redis.call('HGET', record, 'concurrency')) or 0) > 0 then -- even one that lapsed: its call is still under way
    redis.call('ZADD', leases, till, holder)
  end
  if probe == holder then
    redis.call('HSET', record, 'until', till)
  end
  return 0
end
redis.call('ZREM', leases, holder)
if probe == holder and what == 'recovered' then
  change('closed', 0)
elseif probe == holder then
  change('open', till)
end
return 0
