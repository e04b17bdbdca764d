-- What the scripts on one dependency share. Times are milliseconds by Redis's clock.
--
-- ARGV[1]: the dependency's name

go_past_maxmemory()
local name = ARGV[1]
local record, leases, released = dependency_prefix .. name, leases_prefix .. name, released_prefix .. name
local now = now_millis()
local found = redis.call('HMGET', record, 'state', 'until', 'probe')
local state, open_until, probe = found[1] or 'closed', tonumber(found[2]) or 0, found[3]

-- How far ahead of their even pace calls may be made, so that a late one costs no throughput.
local slack = 100

-- paced is how many calls a rate allows now. The field holds when the next is due.
local function paced(field, rate)
  local due = math.max(tonumber(redis.call('HGET', record, field)) or 0, now)
  return math.max(math.floor((now + slack - due) * rate / 1000) + 1, 0), due
end

-- set_limits is for release.lua. A rate that was raised does not sit out the old interval.
local function set_limits(rate, concurrency)
  redis.call('HSET', record, 'rate', rate, 'concurrency', concurrency)
  local latest = rate > 0 and now + slack + 1000 / rate
  if latest and (tonumber(redis.call('HGET', record, 'due')) or 0) > latest then
    redis.call('HSET', record, 'due', latest)
  end
end

-- calls_under_way forgets the calls whose leases have lapsed. If nobody has counted
-- for a while, Redis may have been away, so first they get time to renew.
local function calls_under_way()
  local gap, grace = 4000, lease_lasts
  if now - (tonumber(redis.call('HGET', record, 'counted')) or now) > gap then
    for _, holder in ipairs(redis.call('ZRANGEBYSCORE', leases, '-inf', now + grace)) do
      redis.call('ZADD', leases, now + grace, holder)
    end
  end
  redis.call('HSET', record, 'counted', now)
  redis.call('ZREMRANGEBYSCORE', leases, '-inf', now)
  return redis.call('ZCARD', leases)
end

-- allowance is how many calls the limits allow now. A limit of 0 is none.
local function allowance(rate, concurrency)
  local calls = rate > 0 and paced('due', rate) or math.huge
  if concurrency > 0 then
    calls = math.min(calls, concurrency - calls_under_way())
  end
  return calls
end

-- change tells all workers of a new state. A breaker that stops being open
-- starts the ramp on which its backlog is released.
local function change(to, till)
  redis.call('HDEL', record, 'probe')
  redis.call('HSET', record, 'state', to, 'until', till)
  if to ~= state then
    redis.call('HSET', record, 'since', now)
  end
  if state == 'open' or state == 'forced_open' then
    redis.call('HSET', record, 'ramp', 0, 'ramp_due', now + slack)
  end
  redis.call('SADD', known, name)
  redis.call('SADD', troubled, name)
  redis.call('PUBLISH', breaker_channel, name)
end

