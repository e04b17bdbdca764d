-- Frees the IDs of runs that are about to be deleted from the archive.
--
-- ARGV: for each run its ID, its head's digest, the key of its marker, and the marker
-- Reply: the IDs of those that must stay for now, as they have yet to leave Redis

local leaving = {}
for i = 1, #ARGV, 4 do
  local run, digest, markers, marker = unpack(ARGV, i, i + 3)
  if has_digest(run, digest) then
    leaving[#leaving + 1] = run
  elseif redis.call('HGET', markers, run) == marker then
    redis.call('HDEL', markers, run)
  end
end
return leaving
