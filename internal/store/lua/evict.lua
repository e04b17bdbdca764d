-- Deletes finished runs, each only if it is idle and at the version that was read.
--
-- KEYS: ended
-- ARGV: for each run its ID, its head's digest, the key of its events, the key for
--       its marker (or ''), the marker, how many list entries it has, and then
--       each entry's key and member
-- Reply: 1

go_past_maxmemory()
local i = 1
while i <= #ARGV do
  local run, digest, events, markers, marker, entries = unpack(ARGV, i, i + 5)
  local first = i + 6
  i = first + 2 * tonumber(entries)
  if has_digest(run, digest) and is_idle(run) then
    if markers ~= '' then
      redis.call('HSET', markers, run, marker)
    end
    redis.call('UNLINK', run_prefix .. run, events)
    redis.call('ZREM', KEYS[1], run)
    redis.call('ZREM', checks, run)
    for j = first, i - 1, 2 do
      redis.call('ZREM', ARGV[j], ARGV[j + 1])
    end
  end
end
return 1
