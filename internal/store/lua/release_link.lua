-- Gives a link back. A repeat of the call must not undo another's use.
--
-- KEYS: the link's mark
-- ARGV: the claim that made it
-- Reply: 0

if redis.call('GET', KEYS[1]) == ARGV[1] then
  redis.call('DEL', KEYS[1])
end
return 0
