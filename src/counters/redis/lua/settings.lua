#!lua flags=allow-oom
-- Creates the settings if they are missing, raises the floors, and returns all.
-- KEYS: settings. ARGV: format, groups, then a field and a floor for each tier.

redis.call('HSETNX', KEYS[1], 'format', ARGV[1])
if redis.call('HGET', KEYS[1], 'format') == ARGV[1] then
  redis.call('HSETNX', KEYS[1], 'groups', ARGV[2])
  for i = 3, #ARGV, 2 do
    if tonumber(ARGV[i + 1]) > tonumber(redis.call('HGET', KEYS[1], ARGV[i]) or 0) then
      redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1])
    end
  end
end
return redis.call('HGETALL', KEYS[1])
