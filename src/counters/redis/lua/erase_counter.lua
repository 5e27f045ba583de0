#!lua flags=allow-oom
-- Removes some buckets of a counter, or with the last ones the counter. Returns how many are left.
-- KEYS: names, oldest for each tier that expires, buckets, times, then each bucket.
-- ARGV: name, the id of the bucket for all time, then each bucket's id.

local FIRST_BUCKET = 10
local buckets, times = KEYS[8], KEYS[9]
local name, all_time = ARGV[1], ARGV[2]
local total

for i = FIRST_BUCKET, #KEYS do
  local id = ARGV[i - FIRST_BUCKET + 3]
  if id == all_time then
    total = KEYS[i]
  else
    redis.call('UNLINK', KEYS[i])
    redis.call('ZREM', buckets, id)
  end
end

-- The total goes last, or a bucket that was added meanwhile would be missing from it.
local left = redis.call('ZCARD', buckets)
if left > (total and 1 or 0) then return left end
redis.call('UNLINK', buckets, times, total or times)
for i = 1, 7 do redis.call('ZREM', KEYS[i], name) end
return 0
