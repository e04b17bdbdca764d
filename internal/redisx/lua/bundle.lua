-- ARGV holds a bundle of calls: for each the number of its args, and the args.
--
-- The calls write to the same few lists and sorted sets. What they add and remove
-- there is gathered, and written at the end with one command a key.

local removals, additions = {}, {}

-- In the order of writing: what has been gathered by key, and how to write it.
local gathered = {
  { removals, function(key, ...) redis.call('ZREM', key, ...) end },
  { additions, function(key, ...) redis.call('ZADD', key, 'LT', ...) end },
}

local function gather(by_key, key, arg, second)
  local args = by_key[key]
  if args then
    local n = #args
    args[n + 1], args[n + 2] = arg, second
  else
    by_key[key] = { arg, second }
  end
end

-- Removals come before additions, and an addition never raises a score.
local function remove_later(key, member)
  gather(removals, key, member)
end

local function add_later(key, score, member)
  gather(additions, key, score, member)
end

-- write_gathered returns why keys refused their args. That keeps no other from
-- being written.
local function write_gathered()
  local refusals = {}
  for _, kind in ipairs(gathered) do
    for key, args in pairs(kind[1]) do
      for first = 1, #args, 1000 do
        local ok, why = pcall(kind[2], key, unpack(args, first, math.min(first + 999, #args)))
        if not ok then
          refusals[key] = why
        end
      end
    end
  end
  return refusals
end

-- blame fails the calls that name a key which has refused, or all if none does.
local function blame(key, why, replies)
  local i, named = 1, false
  for n = 1, #replies do
    for j = i + 1, i + ARGV[i] do
      if ARGV[j] == key then
        replies[n], named = { 'error', why }, true
      end
    end
    i = i + ARGV[i] + 1
  end
  for n = 1, named and 0 or #replies do
    replies[n] = { 'error', why }
  end
end

-- each_call gives handle the first and last index of each call's args, and
-- returns its replies. A call that fails gets {'error', why}, and the rest go on.
local function each_call(handle)
  local replies, i = {}, 1
  while ARGV[i] do
    local last = i + ARGV[i]
    local ok, reply = pcall(handle, i + 1, last)
    replies[#replies + 1] = ok and reply or { 'error', reply }
    i = last + 1
  end
  for key, why in pairs(write_gathered()) do
    blame(key, why, replies)
  end
  return replies
end

