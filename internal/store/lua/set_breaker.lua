-- Trips a breaker, or sets it as an operator says.
--
-- ARGV: name, 'trip' or an operator's mode, and for a trip the time until the first probe
-- Reply: 0 if no worker knows of such a dependency, else 1

local mode = ARGV[2]
if mode == 'trip' then
  if state == 'closed' then
    change('open', now + ARGV[3])
  end
elseif redis.call('SISMEMBER', known, name) == 0 then
  return 0
elseif mode ~= 'auto' then
  change('forced_' .. mode, 0)
elseif state ~= 'open' and state ~= 'closed' then
  change('closed', 0)
end
return 1
