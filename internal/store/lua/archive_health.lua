-- Reads the partition's part of ArchiveHealth.
--
-- ARGV: the milliseconds within which a scheduler with an archive has to have been here
-- Reply: its finished runs; 1 if runs are held back; 1 if such a scheduler has been here

local archiver = redis.call('HGET', archive_check, 'archiver') or 0
return { redis.call('ZCARD', ended), may_be_restored() and 1 or 0, now_millis() - archiver < tonumber(ARGV[1]) and 1 or 0 }
