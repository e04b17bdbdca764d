-- Records that the partition is current, unless it must first be checked against the archive.
--
-- ARGV: the grace in milliseconds, or '' from a scheduler with no archive; the 'at'
--       from which the caller has just checked it, or 0
-- Reply: the 'at' from which it must be checked, or 0

-- Data can also be replaced under a server that stays up. A gap this long calls for
-- a check, though it holds no run back.
local longest_gap = 60000

local grace, checked = ARGV[1], ARGV[2]
local now, at = now_millis(), redis.call('HGET', archive_check, 'at')
if not at and grace == '' then
  return 0
end
go_past_maxmemory()
if not at then -- the reaper's record tells when a scheduler last had this data
  at = string.format('%.0f', (redis.call('HGET', prefix .. 'reaper', 'last') or clock()) * 1000)
  local uptime = string.match(redis.call('INFO', 'server'), 'uptime_in_seconds:(%d+)') or 0
  local same_server = now - at < math.max(5000, uptime * 1000)
  redis.call('HSET', archive_check, 'at', at, 'grace', grace, 'server', same_server and server_id() or 'unknown')
end
if grace ~= '' then
  redis.call('HSET', archive_check, 'archiver', string.format('%.0f', now))
end
if at ~= checked and (may_be_restored() or math.abs(now - at) > longest_gap) then
  return at
end
redis.call('HSET', archive_check, 'at', string.format('%.0f', now), 'server', server_id())
if grace ~= '' then
  redis.call('HSET', archive_check, 'grace', grace)
end
return 0
