#include "counters/requests.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "counters/limits.h"
#include "json/document.h"
#include "json/fields.h"

namespace orderbase::counters {
namespace {

using json::Field;
using json::kInto;
using json::Presence;
using json::Value;
using Kind = FieldChange::Kind;

// These apply to each element of a request's list, and once to the rest of the body.
constexpr json::Limits kLimits{.max_depth = 8, .max_bytes = std::size_t{64} << 10};

Error too_large(std::string_view param, std::size_t limit, std::string_view unit) {
  return {ErrorCode::kTooLarge, fmt::format("a request takes at most {} {}", limit, unit),
          std::string(param)};
}

Result<std::string_view> read_name(Value value) {
  const std::string_view name = TRY(json::read_text(value));
  TRY(check_name(name, value.key()));
  return name;
}

Result<std::int64_t> read_integer(Value value) {
  const std::string_view text = value.text();
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (value.type() == json::Type::kNumber && error == std::errc() && end == text.end() &&
      is_in_range(number)) {
    return number;
  }
  return invalid_parameter(
      value.key(), fmt::format("must be an integer, without quotes, within ±{}", kMaxValue));
}

Result<FieldChange> read_setting(Value value) {
  std::string field(value.key());
  if (value.is_null()) return FieldChange{Kind::kRemove, std::move(field)};
  if (value.type() == json::Type::kNumber)
    return FieldChange{Kind::kSet, std::move(field), TRY(read_integer(value))};
  if (value.type() != json::Type::kString)
    return invalid_parameter(field, "must be an integer, text, or null to remove the field");
  if (value.text().size() > kMaxTextBytes) {
    return invalid_parameter(
        field, fmt::format("has {} bytes; the limit is {}", value.text().size(), kMaxTextBytes));
  }
  return FieldChange{Kind::kSet, std::move(field), std::string(value.text())};
}

Result<FieldChange> read_addition(Value value) {
  return FieldChange{Kind::kAdd, std::string(value.key()), TRY(read_integer(value))};
}

template <auto kRead>
Result<> read_field_changes(Value object, MemberChange& change) {
  if (!object.is_object()) return invalid_parameter(object.key(), "must be an object of fields");
  for (const Value value : object) {
    if (const Result<> named = check_name(value.key(), "a field's name"); !named)
      return invalid_parameter(object.key(), "is not valid: " + named.error().message);
    Result<FieldChange> field = kRead(value);
    if (!field) return json::inside(std::move(field.error()), object.key());
    change.fields.push_back(*std::move(field));
  }
  // `set` is applied before `add`, whatever their order in the body.
  std::ranges::stable_partition(change.fields,
                                [](const FieldChange& field) { return field.kind != Kind::kAdd; });
  return {};
}

constexpr auto kIncrementFields = std::to_array<Field<Increment>>({
    {"name", kInto<&Increment::name, read_name>, Presence::kRequired},
    {"member", kInto<&Increment::member, read_name>},
    {"by", kInto<&Increment::by, read_integer>},
    {"at", kInto<&Increment::at, json::read_time>},
});

constexpr auto kMemberFields = std::to_array<Field<MemberChange>>({
    {"member", kInto<&MemberChange::member, read_name>, Presence::kRequired},
    {"set", read_field_changes<read_setting>},
    {"add", read_field_changes<read_addition>},
});

// A body without its list, whose elements are read as they are parsed.
struct Envelope {
  bool has_list = false;
  std::string ref;
};

// Returns the body's ref.
template <typename Element, std::size_t kCount, typename Take>
Result<std::string> parse_list(std::string_view body, std::string_view key,
                               const std::array<Field<Element>, kCount>& fields, const Take& take) {
  std::size_t index = 0;
  const auto read = [&](Result<Value> value) -> Result<> {
    Result<Element> element = value ? json::read_object(*value, fields) : std::move(value.error());
    if (!element)
      return json::inside(std::move(element.error()), fmt::format("{}[{}]", key, index));
    ++index;
    return take(*std::move(element));
  };
  const json::Document rest = TRY(json::Document::parse_streaming(body, key, kLimits, read));
  const auto envelope = std::to_array<Field<Envelope>>({
      {key, kInto<&Envelope::has_list, json::read_is_array>, Presence::kRequired},
      {"ref", kInto<&Envelope::ref, read_name>},
  });
  return TRY(json::read_object(rest.root(), envelope)).ref;
}

std::size_t bytes_of(const MemberChange& change) {
  std::size_t bytes = change.member.size();
  for (const FieldChange& field : change.fields) {
    const auto* text = std::get_if<std::string>(&field.value);
    bytes += field.field.size() + (text != nullptr ? text->size() : 0);
  }
  return bytes;
}

struct SnapshotBody {
  std::string name;
  std::optional<std::string_view> by;
  std::optional<std::string_view> order;
  std::optional<std::uint64_t> limit;
};

constexpr auto kSnapshotFields = std::to_array<Field<SnapshotBody>>({
    {"name", kInto<&SnapshotBody::name, read_name>, Presence::kRequired},
    {"by", kInto<&SnapshotBody::by, json::read_text>},
    {"order", kInto<&SnapshotBody::order, json::read_text>},
    {"limit", kInto<&SnapshotBody::limit, json::read_whole_number>},
});

}  // namespace

Result<AddIncrements> parse_increments(std::string_view body) {
  AddIncrements write;
  write.ref =
      TRY(parse_list(body, "increments", kIncrementFields, [&](Increment&& one) -> Result<> {
        if (write.increments.size() == kMaxIncrements)
          return too_large("increments", kMaxIncrements, "increments");
        write.increments.push_back(std::move(one));
        return {};
      }));
  return write;
}

Result<ChangeMembers> parse_member_changes(std::string_view board, std::string_view body) {
  ChangeMembers write{std::string(board)};
  std::size_t fields = 0;
  std::size_t bytes = 0;
  write.ref = TRY(parse_list(body, "members", kMemberFields, [&](MemberChange&& one) -> Result<> {
    fields += one.fields.size();
    bytes += bytes_of(one);
    if (write.members.size() == kMaxMembers) return too_large("members", kMaxMembers, "members");
    if (fields > kMaxFieldChanges) return too_large("members", kMaxFieldChanges, "fields");
    if (bytes > kMaxBoardBytes)
      return too_large("members", kMaxBoardBytes, "bytes of names and text");
    write.members.push_back(std::move(one));
    return {};
  }));
  return write;
}

Result<SnapshotRequest> parse_snapshot(std::string_view body) {
  const json::Document document = TRY(json::Document::parse(body, kLimits));
  SnapshotBody given = TRY(json::read_object(document.root(), kSnapshotFields));
  if (given.limit && (*given.limit < 1 || *given.limit > kMaxMembers))
    return invalid_parameter("limit", fmt::format("must be from 1 to {}", kMaxMembers));
  Sorting sorting = TRY(parse_sorting(given.by, given.order));
  return SnapshotRequest{std::move(given.name), std::move(sorting), given.limit};
}

Result<Sorting> parse_sorting(std::optional<std::string_view> by,
                              std::optional<std::string_view> order) {
  if (by) TRY(check_name(*by, "by"));
  const std::string_view direction = order.value_or(by ? "desc" : "asc");
  if (direction != "asc" && direction != "desc")
    return invalid_parameter("order", "must be asc or desc, not " + excerpt(direction));
  return Sorting{std::string(by.value_or("")), direction == "desc"};
}

}  // namespace orderbase::counters
