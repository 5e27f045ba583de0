#include "json/fields.h"

#include <optional>
#include <string>

#include <fmt/core.h>

#include "base/text.h"

namespace orderbase::json {

Result<std::string_view> read_text(Value value) {
  if (value.type() == Type::kString || value.type() == Type::kNumber) return value.text();
  return invalid_parameter(value.key(), "must be a string");
}

Result<Timestamp> read_time(Value value) {
  if (value.type() == Type::kString) return parse_time(value.text(), value.key());
  return invalid_parameter(value.key(), "must be an RFC 3339 time such as 2026-03-01T08:00:00Z");
}

Result<bool> read_bool(Value value) {
  if (value.type() == Type::kBool) return value.text() == "true";
  return invalid_parameter(value.key(), "must be true or false");
}

Result<std::uint64_t> read_whole_number(Value value) {
  if (const std::optional<std::uint64_t> number = parse_unsigned(value.text())) return *number;
  return invalid_parameter(value.key(), "must be a whole number");
}

Result<bool> read_is_array(Value value) {
  if (value.is_array()) return true;
  return invalid_parameter(value.key(), "must be an array");
}

Error inside(Error error, std::string_view parent) {
  if (!error.param.empty() && error.message.starts_with(error.param + ' ')) {
    error.message = fmt::format("{}.{}", parent, error.message);
  } else {
    error.message = fmt::format("{}: {}", parent, error.message);
  }
  error.param =
      error.param.empty() ? std::string(parent) : fmt::format("{}.{}", parent, error.param);
  return error;
}

Error inside(Error error, std::string_view list, std::size_t index) {
  return inside(std::move(error), fmt::format("{}[{}]", list, index));
}

Result<std::vector<std::string>> read_texts(Value list, std::string_view name) {
  if (!list.is_array()) return invalid_parameter(name, "must be an array");
  std::vector<std::string> texts;
  for (const Value value : list) {
    const Result<std::string_view> text = read_text(value);
    if (!text)
      return invalid_parameter(fmt::format("{}[{}]", name, texts.size()), "must be a string");
    texts.emplace_back(*text);
  }
  return texts;
}

Error unknown_field(std::string_view key) {
  return {ErrorCode::kInvalidParameter, fmt::format("unknown field {}", excerpt(key)),
          key.size() <= kMaxNameBytes ? std::string(key) : ""};
}

Result<Value> member(Value object, std::string_view key) {
  if (const auto found = object.find(key)) return *found;
  return invalid_parameter(key, "is missing");
}

Result<std::string> text_member(Value object, std::string_view key) {
  const Value value = TRY(member(object, key));
  if (value.type() != Type::kString) return invalid_parameter(key, "must be a string");
  return std::string(value.text());
}

Result<std::uint64_t> count_member(Value object, std::string_view key) {
  if (const auto value = parse_unsigned(TRY(member(object, key)).text())) return *value;
  return invalid_parameter(key, "must be a whole number");
}

}  // namespace orderbase::json
