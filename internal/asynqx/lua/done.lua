-- Does for several tasks of one queue what Asynq's done script does for one. A
-- task that is no longer active was requeued, or is done already.
--
-- ARGV: queue, the key of today's count, when that expires, then the IDs

local queue, today = ARGV[1], ARGV[2]
local active = queue_key(queue, 'active')
local ids, keys = {}, {}
for i = 4, #ARGV do
  if redis.call('LREM', active, '-1', ARGV[i]) == 1 then
    ids[#ids + 1], keys[#keys + 1] = ARGV[i], task_key(queue, ARGV[i])
  end
end
if #ids > 0 then
  redis.call('ZREM', queue_key(queue, 'lease'), unpack(ids))
  redis.call('DEL', unpack(keys))
  redis.call('INCRBY', queue_key(queue, 'processed'), #ids)
  if redis.call('INCRBY', today, #ids) == #ids then
    redis.call('EXPIREAT', today, ARGV[3])
  end
end
return 0
