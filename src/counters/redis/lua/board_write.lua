#!lua
-- Changes or removes members of a board: all of them, or none. records.h describes a record.
-- KEYS: refs, names, members, index.
-- ARGV: board, ref, now, oldest live time, 'new' if the board must be, the most fields and bytes of
--   one member, and of all; then for each member its name and its number of changes, or -1 to
--   remove it, and for each change 'set', 'add' or 'remove', a field, and a value or an amount.

local MAX_VALUE = 2 ^ 53 - 1
local refs, names, members, index = unpack(KEYS)
local board, ref, now, live_from, must_be, most_fields, most_bytes = unpack(ARGV, 1, 7)
local fields_left, bytes_left = tonumber(ARGV[8]), tonumber(ARGV[9])

if ref ~= '' and tonumber(redis.call('ZSCORE', refs, ref) or '-inf') >= tonumber(live_from) then
  return {'repeated'}
end
if must_be == 'new' and redis.call('EXISTS', members) == 1 then return {'exists'} end

local function nines_complement(digits)
  return (digits:gsub('%d', function(digit) return 9 - digit end))
end

local function encode_number(number)
  local digits = string.format('%.0f', math.abs(number))
  if number >= 0 then return string.char(string.byte('a') + #digits) .. digits end
  return string.char(string.byte('Z') - #digits) .. nines_complement(digits)
end

local function decode_number(value)
  if value:byte() > string.byte('a') then return tonumber(value:sub(2)) end
  return -tonumber(nines_complement(value:sub(2)))
end

-- Returns false for a member that does not exist.
local function decode_record(record)
  if not record then return false end
  local fields = {}
  for field, value in record:gmatch('(%Z+)%z(%Z+)%z') do fields[field] = value end
  return fields
end

local function encode_record(fields)
  local parts = {}
  for field, value in pairs(fields) do parts[#parts + 1] = field .. '\0' .. value .. '\0' end
  return table.concat(parts), #parts
end

-- Returns the fault, if there is one.
local function change(fields, kind, field, value)
  if kind == 'add' then
    local before = fields[field] or encode_number(0)
    if before:sub(1, 1) == '~' then return 'adds to text' end
    local sum = decode_number(before) + value
    if math.abs(sum) > MAX_VALUE then return 'out of range' end
    value = encode_number(sum)
  end
  fields[field] = kind ~= 'remove' and value or nil
end

-- The new record of each member, or false if it is removed.
local records = {}
local at, member_number = 10, 0
while at <= #ARGV do
  local member, changes = ARGV[at], tonumber(ARGV[at + 1])
  local fields = decode_record(records[member] or redis.call('HGET', members, member)) or {}
  at = at + 2
  for field_number = 0, changes - 1 do
    local fault = change(fields, unpack(ARGV, at, at + 2))
    if fault then return {fault, member_number, field_number} end
    at = at + 3
  end
  local record, field_count = encode_record(fields)
  if field_count > tonumber(most_fields) or #record > tonumber(most_bytes) then
    return {'too large', member_number, 0}
  end
  fields_left, bytes_left = fields_left - field_count, bytes_left - #record
  if fields_left < 0 or bytes_left < 0 then return {'too large together', member_number, 0} end
  records[member] = changes >= 0 and record
  member_number = member_number + 1
end

-- Returns the index entries that `fields` has and `others` lacks.
local function entries_only_in(member, fields, others)
  local entries = {}
  if fields and not others then entries[1] = 'm' .. member end
  for field, value in pairs(fields or {}) do
    local other = others and others[field]
    if not other then entries[#entries + 1] = 'h' .. field .. '\0' .. member end
    if other ~= value then
      entries[#entries + 1] = 'v' .. field .. '\0' .. value .. '\0' .. member
    end
  end
  return entries
end

-- Permissions are checked first, because Redis does not undo the writes before a refused one.
for _, write in ipairs({'ZADD', 'ZREM', 'HSET', 'HDEL'}) do
  if not redis.acl_check_cmd(write, index, 0, 0) then
    return redis.error_reply('NOPERM this user may not run ' .. write)
  end
end
if ref ~= '' then redis.call('ZADD', refs, now, ref) end
for member, record in pairs(records) do
  local before, after = decode_record(redis.call('HGET', members, member)), decode_record(record)
  for _, entry in ipairs(entries_only_in(member, before, after)) do
    redis.call('ZREM', index, entry)
  end
  for _, entry in ipairs(entries_only_in(member, after, before)) do
    redis.call('ZADD', index, 0, entry)
  end
  if record then
    redis.call('HSET', members, member, record)
  else
    redis.call('HDEL', members, member)
  end
end
if redis.call('EXISTS', members) == 1 then
  redis.call('ZADD', names, 0, board)
else
  redis.call('ZREM', names, board)
end
return {'applied'}
