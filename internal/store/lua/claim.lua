-- A run is doomed from the commit in which a run above it gives it up.
local function is_doomed(run)
  while string.find(run, '~', 1, true) do
    if redis.call('HEXISTS', run_prefix .. run, '_doomed') == 1 then
      return true
    end
    run = string.match(run, '^(.*)~')
  end
  return false
end

local flags = {} -- by run, as its branches come together

-- on_take claims a node's task as it is dequeued. Only a call is marked as
-- claimed, since any other task can safely be done twice.
--
-- ARGV[4]: the claim's token; ARGV[5]: '1' to read the run of a task that is alone
-- Result: nil if there is nothing to do, or else one of these and the task's entry:
--   'taken'  another worker has claimed it
--   'held'   its run is paused
--   'ok'     and then the run's snapshot, if it was read
local function on_take(queue, id)
  local run, field, path = string.match(id, '^(.*):((%d+)%.%d+)$')
  if not run then
    return nil
  end
  local tasks, key = tasks_prefix .. run, run_prefix .. run
  local found = redis.call('HMGET', tasks, field, 'drain')
  local entry = found[1]
  local calls, alone, superstep, own_queue, claim = string.match(entry or '', '^(.)(.)(%d*):(%S+)(.*)')
  if own_queue ~= queue then
    return nil
  elseif claim ~= '' then
    return { 'taken', entry }
  elseif superstep ~= '' and is_doomed(run) then
    return nil
  end
  flags[run] = flags[run] or redis.call('HMGET', key, '_paused', '_large')
  local paused, is_large = unpack(flags[run])
  if paused and superstep ~= '' and paused ~= superstep then
    return { 'held', entry }
  end

  if calls == '1' then
    entry = entry .. ' ' .. ARGV[4]
    redis.call('HSET', tasks, field, entry)
  end
  if alone == '1' and ARGV[5] == '1' and not found[2] then
    return snapshot({ 'ok', entry }, key, is_large, 'p' .. path)
  end
  return { 'ok', entry }
end

