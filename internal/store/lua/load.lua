-- Reads runs for commands and drains.
--
-- Words of a call: the run's ID, the writer's token, milliseconds of turn to take
--       (or 0), the drain task's ID (or ''), then the records that are likely to be read
-- Reply: {'stale'} if the drain is, {'busy'} in another's turn,
--        or {'ok', reports, snapshot...}

-- One drain takes about this much of the mailbox.
local most_reports, most_bytes = 1000, 8 * 1024 * 1024

local function read_mail(mail)
  local reports, room, chunk = {}, most_bytes, 25
  repeat
    local more = redis.call('LRANGE', mail, #reports, #reports + chunk - 1)
    for _, report in ipairs(more) do
      reports[#reports + 1] = report
      room = room - #report
    end
  until #more < chunk or #reports >= most_reports or room <= 0
  return reports
end

return each_call(function(first, last)
  local id, token, turn_millis, drain = unpack(ARGV, first, first + 3)
  local run = run_prefix .. id

  local found = redis.call('HMGET', run, '_version', '_turn', '_large')
  if drain ~= '' and redis.call('HGET', tasks_prefix .. id, 'drain') ~= drain then
    return { 'stale' }
  end
  if is_others_turn(found[2], token) then
    return { 'busy' }
  end
  if turn_millis ~= '0' and found[1] then
    go_past_maxmemory()
    redis.call('HSET', run, '_turn', string.format('%s %.0f', token, now_millis() + turn_millis))
  end
  local reports = drain ~= '' and read_mail(mail_prefix .. id) or {}
  return snapshot({ 'ok', reports }, run, found[3], unpack(ARGV, first + 4, last))
end)
