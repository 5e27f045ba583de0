#!lua flags=allow-oom
-- Removes expired buckets of one counter and tier, and notes the oldest that is left.
-- KEYS: oldest, buckets, then each bucket. ARGV: name, the tier's first and last id, then each
-- bucket's id.

for i = 3, #KEYS do
  redis.call('UNLINK', KEYS[i])
  redis.call('ZREM', KEYS[2], ARGV[i + 1])
end
local oldest = redis.call('ZRANGE', KEYS[2], ARGV[2], ARGV[3], 'BYSCORE', 'LIMIT', 0, 1)[1]
if oldest then
  redis.call('ZADD', KEYS[1], oldest, ARGV[1])
else
  redis.call('ZREM', KEYS[1], ARGV[1])
end
return 0
