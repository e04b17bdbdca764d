-- Reads a stretch of a run's history. If it is empty and the run goes on, the
-- next commit will tell the reader.
--
-- KEYS: run, events, tasks
-- ARGV: the first and last index, the reader's channel (or '')
-- Reply: nil if there is no such run, or else how settled it is, and the events

local run = KEYS[1]
local found = redis.call('HMGET', run, '_version', '_settled')
if not found[1] then
  return nil
end
local settled, events = found[2] or '0', redis.call('LRANGE', KEYS[2], ARGV[1], ARGV[2])
if #events == 0 and ARGV[3] ~= '' then
  -- A run that has ended still records how the calls ended that were under way.
  if settled == '2' then
    for _, entry in ipairs(redis.call('HGETALL', KEYS[3])) do
      if entry == 'drain' or string.find(entry, '^1%d+:%S+ ') then
        settled = '0'
      end
    end
  end
  if settled ~= '2' then
    enlist(run, '_followers', ARGV[3])
  end
end
return { settled, events }
