-- A writer that keeps losing races takes the run's turn: "<token> <expiry>".
-- Until it commits or the turn expires, nobody else commits.

local function is_others_turn(turn, token)
  if not turn then
    return false
  end
  local holder, expiry = string.match(turn, '(%S+) (%S+)')
  return holder ~= token and tonumber(expiry) > now_millis()
end

