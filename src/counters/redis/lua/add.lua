#!lua
-- Adds a request's net changes to the counters of one group: all of them, or none.
-- KEYS: refs, names, oldest for each tier that expires; then for each counter its buckets, its
--   times, and each bucket that changes.
-- ARGV: 'check' or 'apply', ref, now, oldest live time; then for each counter its name, earliest
--   time, latest time and number of buckets, and for each of those its tier, its id and its
--   number of cells, and for each of those a member and an amount.

local MAX_VALUE = 2 ^ 53 - 1
local EXPIRING_TIERS = 6
local refs, names = KEYS[1], KEYS[2]
local mode, ref, now, live_from = unpack(ARGV, 1, 4)

if ref ~= '' and tonumber(redis.call('ZSCORE', refs, ref) or '-inf') >= tonumber(live_from) then
  return {'repeated'}
end

local last_key, last_argument = 2 + EXPIRING_TIERS, 4

local function take_key()
  last_key = last_key + 1
  return KEYS[last_key]
end

local function take(count)
  last_argument = last_argument + count
  return unpack(ARGV, last_argument - count + 1, last_argument)
end

local writes = {}

local function defer(...)
  writes[#writes + 1] = {...}
end

while last_argument < #ARGV do
  local buckets, times = take_key(), take_key()
  local name, earliest, latest, bucket_count = take(4)
  defer('ZADD', names, 0, name)
  defer('ZADD', times, 'LT', earliest, 'earliest')
  defer('ZADD', times, 'GT', latest, 'latest')
  for _ = 1, tonumber(bucket_count) do
    local bucket = take_key()
    local tier, id, cell_count = take(3)
    local is_new = redis.call('EXISTS', bucket) == 0
    if is_new then
      defer('ZADD', buckets, id, id)
      if tonumber(tier) < EXPIRING_TIERS then defer('ZADD', KEYS[3 + tier], 'LT', id, name) end
    end
    for _ = 1, tonumber(cell_count) do
      local member, amount = take(2)
      local before = not is_new and redis.call('HGET', bucket, member) or 0
      -- A sum past the limit may be rounded, but never back to within it.
      if math.abs(before + amount) > MAX_VALUE then return {'out of range', name} end
      defer('HINCRBY', bucket, member, amount)
    end
  end
end

if mode == 'apply' then
  -- Permissions are checked first, because Redis does not undo the writes before a refused one.
  for _, write in ipairs({'ZADD', 'HINCRBY'}) do
    if not redis.acl_check_cmd(write, names, 0, 0) then
      return redis.error_reply('NOPERM this user may not run ' .. write)
    end
  end
  if ref ~= '' then redis.call('ZADD', refs, now, ref) end
  for _, write in ipairs(writes) do redis.call(unpack(write)) end
end
return {'applied'}
