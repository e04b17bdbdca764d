-- Reads a stretch of a run's history. If it is empty and the run goes on, the
-- next commit will tell the reader.
--
-- KEYS: run, events
-- ARGV: the first and last index, the reader's channel (or '')
-- Reply: nil if there is no such run, or else how settled it is, and the events

local run = KEYS[1]
local found = redis.call('HMGET', run, '_version', '_settled')
if not found[1] then
  return nil
end
local events = redis.call('LRANGE', KEYS[2], ARGV[1], ARGV[2])
if #events == 0 and ARGV[3] ~= '' and found[2] ~= '2' then
  enlist(run, '_followers', ARGV[3])
end
return { found[2] or '0', events }
