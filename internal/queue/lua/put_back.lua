-- Returns tasks that a server took and never started.
--
-- ARGV: queue, id, queue, id...

for i = 1, #ARGV, 2 do
  requeue(ARGV[i], ARGV[i + 1])
end
return 0
