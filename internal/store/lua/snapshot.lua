-- snapshot appends a run's fields to a reply: 'all' and then every field and
-- value if the run is small, else 'some' and only its head and the named ones.
local function snapshot(reply, run, is_large, ...)
  local n = #reply + 1
  if not is_large and redis.call('HLEN', run) <= 48 then
    reply[n], reply[n + 1] = 'all', redis.call('HGETALL', run)
    return reply
  end
  local names, fields = { 'head', ... }, {}
  for i, value in ipairs(redis.call('HMGET', run, unpack(names))) do
    fields[2 * i - 1], fields[2 * i] = names[i], value or ''
  end
  reply[n], reply[n + 1] = 'some', fields
  return reply
end

