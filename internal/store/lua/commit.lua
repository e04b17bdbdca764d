-- Saves steps, each with its records, events, list entries, tasks and mail. All of
-- a step's checks come before its first write, because Redis does not roll back.
--
-- Words of a call: the run's ID, the version that was read (0 for a new run), and
--       where the input came from. Then for each guard a key, a field, and the value
--       that it must have ('' for none). Then each operation's words, and the shape.
-- Shape: a byte for the kind, one that counts the guards, and for each operation
--       one for its place in operation_names and one that counts its words.
-- Kinds, and their words: 't' for the input of a task of the run: its field, its
--       entry and the writer's token; 'c' for a command and 'n' for a new run that a
--       full Redis refuses: the writer's token, by which a repeat is known.
-- Reply: 'ok' (also for a repeat), 'kept' if a task was activated, 'conflict', or
--        the key of a guard that failed

local words, byte = ARGV, string.byte
local full = refusal_of_memory()
go_past_maxmemory()

-- What is gathered keeps no order, so a run takes one step a bundle.
local stepped = {}

return each_call(function(i, last)
  local version, shape = words[i + 1], words[last]
  local kind, guards = string.sub(shape, 1, 1), byte(shape, 2)
  id = words[i]
  run, tasks, tokens, reply = run_prefix .. id, tasks_prefix .. id, nil, 'ok'

  local found = call('HMGET', run, '_version', '_turn', '_watchers', '_followers', '_recent')
  if kind == 't' then
    input = words[i + 2]
    if call('HGET', tasks, input) ~= words[i + 3] then
      return tasks
    end
    i = i + 2
  end
  local token = words[i + 2]
  if kind ~= 't' then
    local recent = found[5] or ''
    if string.find(recent, token .. ' ', 1, true) then
      call('HSET', run, '_recent', recent) -- a WAIT covers only what its own connection wrote
      return 'ok'
    end
    tokens = token .. ' ' .. string.sub(recent, 1, 1000) -- the last sixty or so
  end
  i = i + 3
  for _ = 1, guards do
    if (call('HGET', words[i], words[i + 1]) or '') ~= words[i + 2] then
      return words[i]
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
    operations[operation_names[operation]](unpack(words, i, i + count - 1))
    i = i + count
  end
  if found[2] then
    call('HDEL', run, '_turn')
  end
  notify(run, '_followers', found[4], id)
  return reply
end)
