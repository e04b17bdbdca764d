-- Lists dependencies. A worker does so as it starts, even on a full Redis.
--
-- ARGV: their names

go_past_maxmemory()
for _, name in ipairs(ARGV) do
  redis.call('SADD', known, name)
end
return 0
