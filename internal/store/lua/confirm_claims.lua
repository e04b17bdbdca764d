-- Checks claims, and writes without changing anything, so that a WAIT on this
-- connection covers them and all that came before.
--
-- Args of a call: a run's tasks, the claim's field and its entry
-- Reply: 'ok', or 'stale' if it has been given up on, or lost in a failover

local written = false
return each_call(function(first, last)
  local tasks, field, entry = unpack(ARGV, first, last)
  if redis.call('HGET', tasks, field) ~= entry then
    return 'stale'
  end
  if not written then
    go_past_maxmemory()
    redis.call('HSET', tasks, field, entry)
    written = true
  end
  return 'ok'
end)
