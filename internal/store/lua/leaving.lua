-- A finished run with a task or a report may still be written to.
local function is_idle(run)
  return redis.call('EXISTS', tasks_prefix .. run, mail_prefix .. run) == 0
end

local function has_digest(run, digest)
  local head = redis.call('HGET', run_prefix .. run, 'head')
  return head and redis.sha1hex(head) == digest
end

