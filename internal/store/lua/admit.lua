-- Decides on a call that is limited, was parked, or may be the probe.
--
-- ARGV: name, the holder of any lease, its length, the rate, the concurrency,
--       '1' if the task was parked, its queue and ID
-- Reply: 'call', 'probe', 'open' or 'limited'

local holder, lease, rate, concurrency = ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local was_parked = ARGV[6] == '1'

if probe == holder then -- the first reply was lost
  return 'probe'
elseif redis.call('ZSCORE', leases, holder) then
  return 'call'
end
set_limits(rate, concurrency)
redis.call('ZREM', released, ARGV[7] .. ' ' .. ARGV[8])
if state == 'forced_open' or state == 'open' and now < open_until then
  return 'open'
end

local calls = allowance(rate, concurrency)
if calls < math.huge and state ~= 'open' and not was_parked then -- it goes behind those that wait
  local others_wait = parked(name) > 0 or redis.call('HEXISTS', record, 'elsewhere') == 1
  calls = others_wait and 0 or calls - redis.call('ZCOUNT', released, now, '+inf')
end
if calls < 1 then
  return state == 'open' and 'open' or 'limited'
end

if rate > 0 then
  local _, due = paced('due', rate)
  redis.call('HSET', record, 'due', due + 1000 / rate)
end
if concurrency > 0 then
  redis.call('ZADD', leases, now + lease, holder)
end
if state == 'open' then
  redis.call('HSET', record, 'probe', holder, 'until', now + lease)
  return 'probe'
end
return 'call'
