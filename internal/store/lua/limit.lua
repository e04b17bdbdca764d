-- Records the limits that a worker has started with.
--
-- ARGV: name, the rate, the concurrency

local rate, concurrency = tonumber(ARGV[2]), tonumber(ARGV[3])
if rate > 0 or concurrency > 0 or redis.call('EXISTS', record) == 1 then
  set_limits(rate, concurrency)
end
return 0
