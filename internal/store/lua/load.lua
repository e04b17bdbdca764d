-- Reads runs for commands and drains.
--
-- Args of a call: the run's ID, the writer's token, the drain task's ID (or ''),
--       milliseconds of turn to take (or 0), then the records besides the main
--       path's that are likely to be read
-- Reply: {'stale'} if the drain is, {'busy'} in another's turn,
--        or {'ok', snapshot, reports...}

-- One drain takes about so many reports, or most_bytes of them.
local most_reports = 1000

local function read_mail(mail, reply)
  local count, room, chunk = 0, most_bytes, 25
  repeat
    local more = redis.call('LRANGE', mail, count, count + chunk - 1)
    for _, report in ipairs(more) do
      count, room = count + 1, room - #report
      reply[2 + count] = report
    end
  until #more < chunk or count >= most_reports or room <= 0
end

return each_call(function(first, last)
  local id, token, drain, turn_millis = unpack(ARGV, first, first + 3)
  local run = run_prefix .. id

  local found = redis.call('HMGET', run, 'head', '_turn', '_large')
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
  local reply = { 'ok', snapshot(run, found[1], found[3], 'p0', unpack(ARGV, first + 4, last)) }
  if drain ~= '' then
    read_mail(mail_prefix .. id, reply)
  end
  return reply
end)
