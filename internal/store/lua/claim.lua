local call, match = redis.call, string.match

-- The field _doomed is set by the commit in which a parent cancels a run.
local function is_cancelled_from_above(run)
  while string.find(run, '~', 1, true) do
    if call('HEXISTS', run_prefix .. run, '_doomed') == 1 then
      return true
    end
    run = match(run, '^(.*)~')
  end
  return false
end

-- claim claims tasks of one run, and adds their results. Only a call is marked as
-- claimed, since any other task can safely be done twice.
local function claim(queue, run, fields, results)
  local tasks, key = tasks_prefix .. run, run_prefix .. run
  local entries = call('HMGET', tasks, 'drain', unpack(fields))
  local found = call('HMGET', key, '_paused', '_large', 'head')
  local paused, cancelled = found[1], is_cancelled_from_above(run)
  local claims, claimed = nil, #fields > 1 and {} -- a queue may hold a task twice
  for i = 1, #fields do
    local field, result = fields[i], false
    local entry = claimed and claimed[field] or entries[i + 1]
    local calls, alone, superstep, own_queue, holder = match(entry or '', '^(.)(.)(%d*):(%S+)(.*)')
    if own_queue ~= queue then
    elseif holder ~= '' then
      result = { 'taken', entry }
    elseif superstep ~= '' and cancelled then
    elseif superstep ~= '' and paused and paused ~= superstep then
      result = { 'held', entry }
    else
      if calls == '1' then
        entry, claims = entry .. ' ' .. ARGV[4], claims or {}
        claims[#claims + 1] = field
        claims[#claims + 1] = entry
        if claimed then
          claimed[field] = entry
        end
      end
      if alone == '1' and ARGV[5] == '1' and not entries[1] then
        result = { 'ok', entry, snapshot(key, found[3], found[2], 'p' .. match(field, '^%d+')) }
      else
        result = { 'ok', entry }
      end
    end
    results[#results + 1] = result
  end
  if claims then
    call('HSET', tasks, unpack(claims))
  end
end

-- on_take claims nodes' tasks as they are dequeued, a run's branches together.
--
-- ARGV[4]: the claims' token; ARGV[5]: '1' to read the run of a task that is alone
-- Result for each: false if there is nothing to do, or else one of these and the task's entry:
--   'taken'  another worker has claimed it
--   'held'   its run is paused
--   'ok'     and then the run's snapshot, if it was read
local function on_take(queue, ids)
  local results, last_run, fields = {}, nil, nil
  for i = 1, #ids do
    local run, field = match(ids[i], '^(.*):(%d+%.%d+)$')
    if last_run and run ~= last_run then
      claim(queue, last_run, fields, results)
    end
    if not run then
      results[i] = false
    elseif run == last_run then
      fields[#fields + 1] = field
    else
      fields = { field }
    end
    last_run = run
  end
  if last_run then
    claim(queue, last_run, fields, results)
  end
  return results
end

