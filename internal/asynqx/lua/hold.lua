-- Makes an active task a scheduled one, listed under the cause of its wait.
--
-- ARGV: queue, the task's ID, the cause, the seconds until it is due

local queue, id, cause = ARGV[1], ARGV[2], ARGV[3]
if reschedule(queue, id, clock() + ARGV[4]) then
  line_up(queue, id, prefix .. 'held:' .. cause, table.concat({ clock() }))
  redis.call('SADD', prefix .. 'held', cause)
end
return 0
