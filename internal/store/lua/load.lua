-- Reads a run for a command or a drain.
--
-- KEYS: run, tasks, mail
-- ARGV: the writer's token, milliseconds of turn to take (or 0),
--       the drain task's ID (or ''), the most reports and bytes of them to read,
--       then the records that are likely to be read
-- Reply: {'stale'} if the drain is, {'busy'} in another's turn,
--        or {'ok', reports, snapshot...}

local run, tasks, mail = KEYS[1], KEYS[2], KEYS[3]
local token, turn_millis, drain = ARGV[1], tonumber(ARGV[2]), ARGV[3]

local found = redis.call('HMGET', run, '_version', '_turn')
if drain ~= '' and redis.call('HGET', tasks, 'drain') ~= drain then
  return { 'stale' }
end
if is_others_turn(found[2], token) then
  return { 'busy' }
end
if turn_millis > 0 and found[1] then
  redis.call('HDEL', run, '_turn') -- so that a full Redis takes the next write
  redis.call('HSET', run, '_turn', string.format('%s %.0f', token, millis() + turn_millis))
end

local reports = {}
if drain ~= '' then
  local most, room, chunk = tonumber(ARGV[4]), tonumber(ARGV[5]), 25
  repeat
    local more = redis.call('LRANGE', mail, #reports, #reports + chunk - 1)
    for _, report in ipairs(more) do
      reports[#reports + 1] = report
      room = room - #report
    end
  until #more < chunk or #reports >= most or room <= 0
end
return snapshot({ 'ok', reports }, run, unpack(ARGV, 6))
