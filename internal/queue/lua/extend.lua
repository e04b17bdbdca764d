-- Extends leases by Redis's clock.
--
-- ARGV: queue, seconds of lease, then the IDs

go_past_maxmemory()
local leases, expiry = queue_key(ARGV[1], 'lease'), redis.call('TIME')[1] + ARGV[2]
for i = 3, #ARGV do
  redis.call('ZADD', leases, 'XX', expiry, ARGV[i])
end
return 0
