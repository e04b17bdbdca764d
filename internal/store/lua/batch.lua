-- Begins a batch, hands out its runs a few at a time, counts them, and ends it.
--
-- KEYS: batches; for all but 'take', the batch
-- ARGV: one of the operations below, now in milliseconds, how long to keep an
--       ended batch, then the operation's own

local batches, batch = KEYS[1], KEYS[2]
local operation, now, keep = ARGV[1], tonumber(ARGV[2]), ARGV[3]

local function finish(id, status)
  redis.call('HSET', batch, 'status', status)
  redis.call('UNLINK', redis.call('HGET', batch, 'runs'))
  redis.call('ZREM', batches, id)
  redis.call('PEXPIRE', batch, keep)
end

-- The ID, the key of its runs, how many those are, its order, the order's digest.
-- Reply: 1, also if the ID is taken; 0 if some of the runs are missing
local function begin(id, runs, total, order, digest)
  go_past_maxmemory()
  local existing = redis.call('HGET', batch, 'runs')
  if existing then
    if existing ~= runs then
      redis.call('UNLINK', runs)
    end
    redis.call('HSET', batch, 'runs', existing) -- a write, for replicas to confirm
    return 1
  elseif redis.call('HLEN', runs) < tonumber(total) then
    return 0
  end
  redis.call('HSET', batch, 'runs', runs, 'total', total, 'order', order, 'digest', digest, 'started', ARGV[2], 'status', 'running')
  if total == '0' then
    finish(id, 'done')
  else
    redis.call('PERSIST', runs)
    redis.call('ZADD', batches, now, id)
  end
  return 1
end

-- The end of the lease. Reply: the ID of the batch that has been due longest and since when, or nothing
local function take(lease_end)
  local due = redis.call('ZRANGEBYSCORE', batches, '-inf', now, 'WITHSCORES', 'LIMIT', '0', '1')
  if due[1] then
    go_past_maxmemory()
    redis.call('ZADD', batches, lease_end, due[1])
  end
  return due
end

-- The ID, the count of runs before these, the new progress and count, when the next are due.
-- A scheduler whose lease ran out finds that another has counted them.
local function count(id, before, progress, after, due)
  local found = redis.call('HMGET', batch, 'counted', 'status', 'total')
  if not found[2] or (found[1] or '0') ~= before then
    return 0
  end
  go_past_maxmemory()
  redis.call('HSET', batch, 'progress', progress, 'counted', after)
  if found[2] == 'running' and after == found[3] then
    finish(id, 'done')
  elseif found[2] == 'running' then
    redis.call('ZADD', batches, due, id)
  end
  return 1
end

local function stop(id)
  go_past_maxmemory()
  if redis.call('HGET', batch, 'status') == 'running' then
    finish(id, 'stopped')
  else
    redis.call('ZREM', batches, id)
  end
  return 1
end

return ({ begin = begin, take = take, count = count, stop = stop })[operation](unpack(ARGV, 4))
