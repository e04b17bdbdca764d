-- Saves one step: its records, events, list entries, tasks and mail. Every check
-- comes before the first write, because Redis does not roll back.
--
-- KEYS: run, tasks, mail
-- ARGV: the run's ID, the version that was read (0 for a new run), the writer's
--       token, '1' to remember that, and a byte for each operation that counts
--       its words. Then guards. Then the words of each operation: a Redis
--       command, or one of those below.
-- Reply: 'ok' (also if this token has committed before), 'kept' if a task was
--        activated, 'conflict', or the key of a guard that failed

local run, tasks, mail = KEYS[1], KEYS[2], KEYS[3]
local id, version, token = ARGV[1], ARGV[2], ARGV[3]

local found = redis.call('HMGET', run, '_version', '_turn', '_watchers', '_followers', '_recent')
local remember, recent = ARGV[4] == '1', found[5] or ''
if remember and string.find(recent, token .. ' ', 1, true) then
  go_past_maxmemory()
  redis.call('HSET', run, '_recent', recent) -- a WAIT covers only what its own connection wrote
  return 'ok'
end
local i = 6
while ARGV[i] == 'guard' do -- a key, a field, and the value that it must have ('' for none)
  if (redis.call('HGET', ARGV[i + 1], ARGV[i + 2]) or '') ~= ARGV[i + 3] then
    return ARGV[i + 1]
  end
  i = i + 4
end
if (found[1] or '0') ~= version or is_others_turn(found[2], token) then
  return 'conflict'
end

-- notify sends a message to the channels that a field lists, once.
local function notify(key, field, channels, message)
  if channels then
    redis.call('HDEL', key, field)
    for channel in string.gmatch(channels, '%S+') do
      redis.call('PUBLISH', channel, message)
    end
  end
end

local reply = 'ok'

-- One function and not a table of them, which each call would have to build.
local function operate(name, a, b, c, d, e, f, g)
  if name == 'keep' then -- as for enqueue; the lease's end; the task's field and its claimed entry
    if redis.call('EXISTS', queue_key(a, 'paused')) == 0 then
      activate(a, b, c, e)
      redis.call('HSET', tasks, f, g)
      reply = 'kept'
    else
      enqueue(a, b, c, d)
      redis.call('HSET', tasks, f, string.match(g, '^%S+'))
    end
  elseif name == 'enqueue' then
    enqueue(a, b, c, d)
  elseif name == 'enqueue_at' then
    enqueue_at(a, b, c, d, e)
  elseif name == 'line_up' then
    line_up(a, b, c, d)
  elseif name == 'tell' then -- a message for those who wait for the run to settle
    notify(run, '_watchers', found[3], a)
  elseif name == 'watch' then -- a channel, to be among those
    if not string.find(found[3] or '', a, 1, true) then
      redis.call('HSET', run, '_watchers', (found[3] or '') .. ' ' .. a)
    end
  elseif name == 'uncheck' then
    if redis.call('EXISTS', tasks) == 0 then
      redis.call('ZREM', checks, id)
    end
  elseif name == 'drain' then -- '1' if the step left work; the drain task on offer
    if a == '1' or redis.call('EXISTS', mail) == 1 then
      drain_now(tasks, b, c, d)
    end
  elseif name == 'revoke' then -- a task's field, and for a recall the report to give if it never starts
    local queue, claim = string.match(redis.call('HGET', tasks, a) or '', ':(%S+) ?(.*)')
    if claim == '' then
      redis.call('HDEL', tasks, a)
      delete_delayed(queue, id .. ':' .. a)
      if b then
        redis.call('RPUSH', mail, b)
      end
    elseif claim and not b then -- it stays, so that how its call ends is recorded; its process is told
      redis.call('PUBLISH', tell_prefix .. string.match(claim, '^[^.]+'), id .. ':' .. a .. '\nrevoked')
    end
  elseif name == 'mail' then -- a run, a report, '1' to doom it, a drain task, when to check
    if redis.call('EXISTS', run_prefix .. a) == 1 then
      if c == '1' then
        redis.call('HSET', run_prefix .. a, '_doomed', '1')
      end
      redis.call('RPUSH', mail_prefix .. a, b)
      drain_now(tasks_prefix .. a, d, e, f)
      redis.call('ZADD', checks, 'LT', g, a)
    end
  elseif name == 'need' then -- an ancestor, and whether this run now needs someone
    local key = run_prefix .. a
    if redis.call('EXISTS', key) == 1 and redis.call('HINCRBY', key, '_needy', b == '1' and '1' or '-1') > 0 then
      notify(key, '_watchers', redis.call('HGET', key, '_watchers'), a)
    end
  end
end

local words, call, byte, counts = ARGV, redis.call, string.byte, ARGV[5]
for n = 1, #counts do
  local name, last = words[i], i + byte(counts, n) - 1
  if name == 'list' then -- a member, and the keys of its lists
    for j = i + 2, last do
      call('ZADD', words[j], '0', words[i + 1])
    end
  elseif name == 'unlist' then
    for j = i + 2, last do
      call('ZREM', words[j], words[i + 1])
    end
  elseif byte(name) < 97 then -- commands are in upper case
    call(unpack(words, i, last))
  else
    operate(unpack(words, i, last))
  end
  i = last + 1
end

if remember then -- the last sixty or so
  redis.call('HSET', run, '_recent', token .. ' ' .. string.sub(recent, 1, 1000))
end
if found[2] then
  redis.call('HDEL', run, '_turn')
end
notify(run, '_followers', found[4], id)
return reply
