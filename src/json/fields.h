#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/text.h"
#include "base/time.h"
#include "json/value.h"

// Reads the members of JSON objects: a request's by a table of fields, and others one by one.
namespace orderbase::json {

// Readers of one field each. Their errors name the field by its key.
Result<std::string_view> read_text(Value value);
Result<Timestamp> read_time(Value value);
Result<bool> read_bool(Value value);
Result<std::uint64_t> read_whole_number(Value value);
Result<bool> read_is_array(Value value);

// Prefixes the error of a nested field with the path of its parent.
Error inside(Error error, std::string_view parent);
Error inside(Error error, std::string_view list, std::size_t index);
Error unknown_field(std::string_view key);

enum class Presence : std::uint8_t { kOptional, kRequired, kNullIsAValue };

template <typename Target>
struct Field {
  std::string_view name;
  Result<> (*read)(Value value, Target& target);
  Presence presence = Presence::kOptional;
};

template <auto kMember, auto kRead>
constexpr auto kInto = [](Value value, auto& target) -> Result<> {
  target.*kMember = TRY(kRead(value));
  return {};
};

template <typename Target, std::size_t kCount>
Result<> read_into(Target& target, Value object, const std::array<Field<Target>, kCount>& fields) {
  if (!object.is_object()) return Error{ErrorCode::kInvalidParameter, "expected a JSON object"};
  std::array<bool, kCount> given{};
  for (const Value member : object) {
    const auto* field = std::ranges::find_if(fields, [key = member.key()](const auto& known) {
      return same_short_text(key, known.name);
    });
    if (field == fields.end()) return unknown_field(member.key());
    if (member.is_null() && field->presence != Presence::kNullIsAValue) continue;
    TRY(field->read(member, target));
    given[field - fields.begin()] = true;
  }
  for (std::size_t i = 0; i < kCount; ++i) {
    if (fields[i].presence == Presence::kRequired && !given[i]) {
      return invalid_parameter(fields[i].name, "is required");
    }
  }
  return {};
}

template <typename Target, std::size_t kCount>
Result<Target> read_object(Value object, const std::array<Field<Target>, kCount>& fields) {
  // Every path returns this one object, so that it is not moved.
  Result<Target> target;
  if (Result<> read = read_into(*target, object, fields); !read) target = std::move(read.error());
  return target;
}

// These read an array, which errors call `name`.
template <typename Element, std::size_t kCount>
Result<std::vector<Element>> read_list(Value list, std::string_view name,
                                       const std::array<Field<Element>, kCount>& fields) {
  if (!list.is_array()) return invalid_parameter(name, "must be an array");
  std::vector<Element> elements;
  for (const Value value : list) {
    Result<Element> element = read_object(value, fields);
    if (!element) return inside(std::move(element.error()), name, elements.size());
    elements.push_back(*std::move(element));
  }
  return elements;
}
Result<std::vector<std::string>> read_texts(Value list, std::string_view name);

// These read required members of objects that Orderbase itself wrote. Errors name the key.
Result<Value> member(Value object, std::string_view key);
Result<std::string> text_member(Value object, std::string_view key);
// Reads a whole number, quoted or not.
Result<std::uint64_t> count_member(Value object, std::string_view key);

}  // namespace orderbase::json
