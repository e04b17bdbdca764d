-- Reads a run if it is as settled as the reader wants, counting the runs below
-- it that need someone. If not, the commit that settles it will tell the reader.
--
-- KEYS: run
-- ARGV: how settled the reader wants it, the reader's channel
-- Reply: {'ok', snapshot}, {'large'} if that would not hold it all, or {'later', its version}

local run = KEYS[1]
local found = redis.call('HMGET', run, '_version', '_settled', '_needy', '_large', 'head')
local settled = math.max(tonumber(found[2]) or 0, math.min(tonumber(found[3]) or 0, 1))
if found[1] and settled < tonumber(ARGV[1]) then
  enlist(run, '_watchers', ARGV[2])
  return { 'later', found[1] }
end
local read = snapshot(run, found[5], found[4])
return type(read) == 'table' and read[1] == 'some' and { 'large' } or { 'ok', read }
