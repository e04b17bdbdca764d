local function line_key(queue, name)
  return line_prefix .. queue .. ' ' .. name
end

-- parked counts the tasks that wait for a dependency, on all queues of this partition.
local function parked(name)
  local count = 0
  for _, queue in ipairs(redis.call('SMEMBERS', prefix .. 'queues')) do
    count = count + redis.call('ZCARD', line_key(queue, name))
  end
  return count
end

