-- A packed head holds all of its run's records, and ends a line.
local function is_packed(head)
  return string.byte(head, -1) == 10
end

-- snapshot is the head of a packed run, and false if there is no run. Otherwise it
-- is 'all', the head, and every field and value if the run is small; or else 'some',
-- the head, and only the named ones.
local function snapshot(run, head, is_large, ...)
  if not head or is_packed(head) then
    return head
  elseif not is_large and redis.call('HLEN', run) <= 48 then
    return { 'all', head, redis.call('HGETALL', run) }
  end
  local names, fields = { ... }, {}
  for i, value in ipairs(#names > 0 and redis.call('HMGET', run, ...) or {}) do
    fields[2 * i - 1], fields[2 * i] = names[i], value or ''
  end
  return { 'some', head, fields }
end

