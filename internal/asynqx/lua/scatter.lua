-- Writes keys that it does not declare, as all of Stride's scripts do.
--
-- ARGV: the seconds that they last, then the keys

go_past_maxmemory()
for i = 2, #ARGV do
  redis.call('SET', ARGV[i], '1', 'EX', ARGV[1])
end
return 0
