#!lua
-- Gives a ref to the first request that asks, and tells a retry of that from any other request.
-- KEYS: refs. ARGV: 'check' or 'apply', claim, the claim with its holder, now, oldest live time.

local function is_live(ref)
  return tonumber(redis.call('ZSCORE', KEYS[1], ref) or '-inf') >= tonumber(ARGV[5])
end

if is_live(ARGV[2]) then
  return {is_live(ARGV[3]) and 'applied' or 'repeated'}
end
if ARGV[1] == 'apply' then
  redis.call('ZADD', KEYS[1], ARGV[4], ARGV[2], ARGV[4], ARGV[3])
end
return {'applied'}
