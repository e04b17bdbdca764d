-- Reads the same stretch of several lists at one moment, so that an entry which
-- moves between them is seen exactly once.
--
-- KEYS: the lists
-- ARGV: where to start, going down; the most members to take from each
-- Reply: the members

local members = {}
for _, list in ipairs(KEYS) do
  for _, member in ipairs(redis.call('ZREVRANGEBYLEX', list, ARGV[1], '-', 'LIMIT', '0', ARGV[2])) do
    members[#members + 1] = member
  end
end
return members
