-- A finished run with a task or a report may still be written to.
local function is_idle(run)
  return redis.call('EXISTS', tasks_prefix .. run, mail_prefix .. run) == 0
end

local function has_digest(run, digest)
  local head = redis.call('HGET', run_prefix .. run, 'head')
  return head and redis.sha1hex(head) == digest
end

-- A run to remove is in ARGV from index i: its ID, its head's digest, the key for its
-- marker (or ''), the marker, how many list entries it has, and each entry's key and member.
local function after_run(i)
  return i + 5 + 2 * ARGV[i + 4]
end

local function remove_run(i)
  local run, _, markers, marker = unpack(ARGV, i, i + 3)
  if markers ~= '' then
    redis.call('HSET', markers, run, marker)
  end
  redis.call('UNLINK', run_prefix .. run, events_prefix .. run)
  redis.call('ZREM', ended, run)
  redis.call('ZREM', checks, run)
  for j = i + 5, after_run(i) - 1, 2 do
    redis.call('ZREM', ARGV[j], ARGV[j + 1])
  end
end

