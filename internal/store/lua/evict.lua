-- Deletes finished runs, each only if it is idle and at the version that was read.
--
-- ARGV: each run as remove_run takes it
-- Reply: 1

go_past_maxmemory()
local i = 1
while i <= #ARGV do
  if has_digest(ARGV[i], ARGV[i + 1]) and is_idle(ARGV[i]) then
    remove_run(i)
  end
  i = after_run(i)
end
return 1
