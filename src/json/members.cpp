#include "json/members.h"

#include "base/text.h"

namespace orderbase::json {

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
