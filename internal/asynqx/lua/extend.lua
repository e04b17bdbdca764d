-- Extends leases by Redis's clock.
--
-- ARGV: queue, then the IDs

go_past_maxmemory()
local leases, expiry = queue_key(ARGV[1], 'lease'), lease_end()
for i = 2, #ARGV do
  redis.call('ZADD', leases, 'XX', expiry, ARGV[i])
end
return 0
