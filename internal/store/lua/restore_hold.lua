
-- A Redis that was restored from a backup holds runs that have since ended in the
-- archive. None may go on until a scheduler has compared the two.
--
-- archive_check is a hash, which exists only with an archive: when a scheduler last
-- knew the partition to be current ('at'), on which server ('server'), and for how
-- long after that none of its unfinished runs can have been archived ('grace').
local archive_check = prefix .. 'archive_check'

local function server_id()
  return string.match(redis.call('INFO', 'server'), 'run_id:(%x+)') or ''
end

local function may_be_restored()
  local last = redis.call('HMGET', archive_check, 'at', 'grace', 'server')
  return last[1] and math.abs(now_millis() - last[1]) >= tonumber(last[2]) and last[3] ~= server_id()
end

-- The API knows this by its text, which is store.RestoreHold.
local restore_refusal = 'BUSY Redis may have been restored from a backup, so runs wait until a scheduler has checked them against the archive'

