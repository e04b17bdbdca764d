-- Gives archived runs the markers that a restore has lost. It does nothing once another
-- scheduler has finished the check, as a retention may then be removing markers.
--
-- ARGV: the 'at' from which the check runs; then for each run its ID, the key for its
--       marker, and the marker
-- Reply: the IDs of those that are in Redis, and so get no marker yet

local present = {}
if redis.call('HGET', archive_check, 'at') ~= ARGV[1] then
  return present
end
go_past_maxmemory()
for i = 2, #ARGV, 3 do
  local run, markers, marker = unpack(ARGV, i, i + 2)
  if redis.call('EXISTS', run_prefix .. run) == 1 then
    present[#present + 1] = run
  else
    redis.call('HSET', markers, run, marker)
  end
end
return present
