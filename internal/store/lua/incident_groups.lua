-- Counts the incidents of each cause without reading them: it jumps from one
-- group's first member to the next group's. A member is the workflow, version and
-- node, then "kind:digest", and then the rest, with spaces between.
--
-- KEYS: the list of incidents
-- ARGV: where to start and to stop, the most kinds to go through, the most causes to give of one
-- Reply: where to go on (or ''), then for each cause its first member and its count.
--        The last cause that is given of a kind also counts those that are not.

local list, from, stop = KEYS[1], ARGV[1], ARGV[2]
local reply = { '' }

local function first(lowest, highest)
  return redis.call('ZRANGEBYLEX', list, lowest, highest, 'LIMIT', '0', '1')[1]
end

for _ = 1, tonumber(ARGV[3]) do
  local member = first(from, stop)
  if not member then
    return reply
  end
  local kind_end = '(' .. string.match(member, '^[^ ]* [^ ]* [^ ]* [^:]*:') .. '\255'
  local left = tonumber(ARGV[4])
  while member do
    left = left - 1
    from = left == 0 and kind_end or '(' .. string.match(member, '^[^ ]* [^ ]* [^ ]* [^ ]* ') .. '\255'
    reply[#reply + 1] = member
    reply[#reply + 1] = redis.call('ZLEXCOUNT', list, '[' .. member, from)
    member = first(from, kind_end)
  end
end
reply[1] = from
return reply
