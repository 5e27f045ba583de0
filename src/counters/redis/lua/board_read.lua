#!lua flags=no-writes
-- Reads a page of a board, or one member, with the same algorithm as the embedded engine.
-- KEYS: members, index. ARGV: field or '', 'asc' or 'desc'; then 'page', offset, limit and most
--   bytes, or 'member' and its name.
-- Returns the number of members, and then a name, a rank and a record for each one found.

local MIN_WINDOW = 64
local members, index = unpack(KEYS)
local by, descending = ARGV[1], ARGV[2] == 'desc'
local total = redis.call('HLEN', members)

local function below(bound)
  return redis.call('ZLEXCOUNT', index, '-', '(' .. bound)
end

local function slice(first, count)
  return count > 0 and redis.call('ZRANGE', index, first, first + count - 1) or {}
end

-- Returns `count` of the `size` entries that start at `first`, from `offset` in the requested
-- order.
local function window(first, size, offset, count)
  if not descending then return slice(first + offset, count) end
  local entries, reversed = slice(first + size - offset - count, count), {}
  for i = count, 1, -1 do reversed[#reversed + 1] = entries[i] end
  return reversed
end

local function tie_of(entry)
  return entry:match('^(.*%z)')
end

local function member_of(entry)
  return entry:sub(#(tie_of(entry) or 'm') + 1)
end

local function past(prefix)
  return prefix:sub(1, -2) .. '\1'
end

local values_prefix = 'v' .. by .. '\0'
local first_value = below(values_prefix)
local holders = below(past(values_prefix)) - first_value

local function ahead_of(tie)
  if not descending then return below(tie) - first_value end
  return first_value + holders - below(past(tie))
end

local rows = {}

local function add_by_name(offset, count)
  for i, entry in ipairs(window(below('m'), total, offset, count)) do
    rows[i] = {member_of(entry), offset + i}
  end
end

local function add_by_value(offset, count)
  local entries = window(first_value, holders, offset, count)
  while #rows < count do
    local first, last = #rows + 1, #rows + 1
    local tie = tie_of(entries[first])
    while last < count and tie_of(entries[last + 1]) == tie do last = last + 1 end
    local position = offset + #rows
    local ahead = first == 1 and ahead_of(tie) or position
    local may_be_cut = first == 1 or last == count
    local run = descending and may_be_cut and slice(below(tie) + position - ahead, last - first + 1)
    for i = first, last do
      local entry = run and run[i - first + 1] or entries[descending and first + last - i or i]
      rows[i] = {member_of(entry), ahead + 1}
    end
  end
end

local function add_without_field(offset, count)
  local first_member, first_holder = below('m'), below('h' .. by .. '\0')
  local passed = 0
  while #rows < count do
    local wanted, most = offset + #rows - holders, holders
    while passed < most do
      local middle = math.floor((passed + most) / 2)
      local name = member_of(slice(first_holder + middle, 1)[1])
      if below('m' .. name) - first_member - middle <= wanted then
        passed = middle + 1
      else
        most = middle
      end
    end
    local size = math.min(math.max(MIN_WINDOW, count - #rows), total - wanted - passed)
    local holds, before = {}, #rows
    for _, entry in ipairs(slice(first_holder + passed, math.min(size, holders - passed))) do
      holds[member_of(entry)] = true
    end
    for _, entry in ipairs(slice(first_member + wanted + passed, size)) do
      if not holds[member_of(entry)] and #rows < count then
        rows[#rows + 1] = {member_of(entry), holders + 1}
      end
    end
    assert(#rows > before, "a board's index is inconsistent")
  end
end

local function rank_of(member, record)
  if by == '' then
    local before = below('m' .. member) - below('m')
    return descending and total - before or before + 1
  end
  for field, value in record:gmatch('(%Z+)%z(%Z+)%z') do
    if field == by then return ahead_of(values_prefix .. value .. '\0') + 1 end
  end
  return holders + 1
end

if ARGV[3] == 'member' then
  local record = redis.call('HGET', members, ARGV[4])
  return {total, record and {ARGV[4], rank_of(ARGV[4], record), record} or nil}
end

local offset = tonumber(ARGV[4])
local count = math.min(tonumber(ARGV[5]), total - offset)
if count > 0 and by == '' then
  add_by_name(offset, count)
elseif count > 0 then
  if offset < holders then add_by_value(offset, math.min(count, holders - offset)) end
  add_without_field(offset, count)
end

local reply, bytes_left = {total}, tonumber(ARGV[6])
for _, row in ipairs(rows) do
  row[3] = redis.call('HGET', members, row[1])
  bytes_left = bytes_left - #row[3]
  if bytes_left < 0 then break end
  reply[#reply + 1] = row
end
return reply
