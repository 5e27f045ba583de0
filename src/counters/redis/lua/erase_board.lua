#!lua flags=allow-oom
-- KEYS: names, members, index. ARGV: board.

redis.call('UNLINK', KEYS[2], KEYS[3])
return redis.call('ZREM', KEYS[1], ARGV[1])
