-- Saves steps, each with its records, events, list entries, tasks and mail. All of
-- a step's checks come before its first write, because Redis does not roll back.
--
-- Args of a call: the run's ID, the version that was read (0 for a new run), a field
--       and a value that say where the input came from, and the writer's token. Then for
--       each guard a key, a field, and the value that it must have ('' for none). Then
--       each operation's args, and the shape.
-- Shape: a byte for the kind, one that counts the guards, and for each operation
--       one for its place in operation_names and one that counts its args.
-- Kinds: 't' for the input of a task of the run, with its field and entry; 'c' for a
--       command and 'n' for a new run that a full Redis refuses, with the receipt that
--       the run keeps, by which a repeat is known.
-- Reply: 'ok' (also for a repeat), 'kept' if a task was activated, 'conflict', or
--        the key of a guard that failed

if may_be_restored() then
  return redis.error_reply(restore_refusal)
end

local args, byte = ARGV, string.byte
local full = refusal_of_memory()
go_past_maxmemory()

-- What is gathered keeps no order, so a run takes one step a bundle.
local stepped = {}

return each_call(function(i, last)
  local version, shape = args[i + 1], args[last]
  local kind, guards = string.sub(shape, 1, 1), byte(shape, 2)
  id = args[i]
  run, tasks, reply = run_prefix .. id, tasks_prefix .. id, 'ok'

  local field, value, token, found = args[i + 2], args[i + 3], args[i + 4], nil
  if kind == 't' then
    input, receipt = field, nil
    if call('HGET', tasks, field) ~= value then
      return tasks
    end
    found = call('HMGET', run, '_version', '_turn', '_watchers', '_followers')
  else
    receipt, receipt_value = field, value
    found = call('HMGET', run, '_version', '_turn', '_watchers', '_followers', field)
    if found[5] == value then
      call('HSET', run, field, value) -- a WAIT covers only what its own connection wrote
      return 'ok'
    end
  end
  i = i + 5
  for _ = 1, guards do
    if (call('HGET', args[i], args[i + 1]) or '') ~= args[i + 2] then
      return args[i]
    end
    i = i + 3
  end
  if (found[1] or '0') ~= version or stepped[id] or is_others_turn(found[2], token) then
    return 'conflict'
  elseif kind == 'n' and full then
    return { 'error', full }
  end

  stepped[id], watchers = true, found[3]
  for n = 3, #shape, 2 do
    local operation, count = byte(shape, n, n + 1)
    operations[operation_names[operation]](unpack(args, i, i + count - 1))
    i = i + count
  end
  if found[2] then
    call('HDEL', run, '_turn')
  end
  notify(run, '_followers', found[4], id)
  return reply
end)
