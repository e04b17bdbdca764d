-- enlist adds a channel to those that a field of a run lists.
local function enlist(run, field, channel)
  local channels = redis.call('HGET', run, field) or ''
  if not string.find(channels, channel, 1, true) then
    redis.call('HDEL', run, field) -- so that a full Redis takes the next write
    redis.call('HSET', run, field, channels .. ' ' .. channel)
  end
end

