-- What every script has: its partition's prefix, Redis's clock, and a way past maxmemory.

local prefix = '<prefix>'

-- A full Redis refuses only a script's first write, and only one that may take
-- memory. Runs in flight must go on, as only their ends can free any.
local function go_past_maxmemory()
  redis.call('DEL', prefix)
end

-- refusal_of_memory is the error with which a full Redis would refuse the script's
-- first write, or nil. It changes nothing.
local function refusal_of_memory()
  local reply = redis.pcall('ZADD', prefix, 'XX', '0', '')
  return type(reply) == 'table' and reply.err or nil
end

local time

-- clock is Redis's time when a script first asks: whole seconds, and six digits of
-- microseconds. They are text, as Lua would round a longer number.
local function clock()
  if not time then
    time = redis.call('TIME')
    time[2] = string.format('%06d', time[2])
  end
  return time[1], time[2]
end

local function now_millis()
  local seconds, micros = clock()
  return seconds * 1000 + math.floor(micros / 1000)
end

local nanos

local function now_nanos()
  nanos = nanos or table.concat({ clock() }) .. '000'
  return nanos
end

