#include "store/mongodb/bson.h"

#include <stdexcept>

#include "base/bytes.h"

namespace orderbase::mongodb {
namespace {

void check_appended(bool is_appended) {
  if (!is_appended) throw std::length_error("a command for MongoDB is too large");
}

}  // namespace

Value::Value(const bson_t& document) : value_{.value_type = BSON_TYPE_DOCUMENT} {
  // NOLINTNEXTLINE(*-const-cast): a bson_value_t may own its bytes, and this one does not
  value_.value.v_doc = {const_cast<std::uint8_t*>(bson_get_data(&document)), document.len};
}

std::string_view Value::text() const {
  if (!is_text()) throw MalformedBytes("a document in MongoDB lacks one of its texts");
  return {value_.value.v_utf8.str, value_.value.v_utf8.len};
}

std::string_view Value::bytes() const {
  if (value_.value_type != BSON_TYPE_BINARY)
    throw MalformedBytes("a document in MongoDB lacks one of its binary fields");
  const auto& binary = value_.value.v_binary;
  return {reinterpret_cast<const char*>(binary.data), binary.data_len};
}

bool Value::is_number() const {
  return value_.value_type == BSON_TYPE_INT32 || value_.value_type == BSON_TYPE_INT64 ||
         value_.value_type == BSON_TYPE_DATE_TIME;
}

std::uint64_t Value::number() const {
  if (!is_number()) throw MalformedBytes("a document in MongoDB lacks one of its whole numbers");
  const auto& value = value_.value;
  if (value_.value_type == BSON_TYPE_INT32) return static_cast<std::uint64_t>(value.v_int32);
  return static_cast<std::uint64_t>(value_.value_type == BSON_TYPE_INT64 ? value.v_int64
                                                                         : value.v_datetime);
}

bool Value::enter(bson_iter_t& iterator) const {
  return (value_.value_type == BSON_TYPE_DOCUMENT || value_.value_type == BSON_TYPE_ARRAY) &&
         bson_iter_init_from_data(&iterator, value_.value.v_doc.data, value_.value.v_doc.data_len);
}

Value Value::operator[](std::string_view name) const {
  bson_iter_t iterator;
  const bool is_found = enter(iterator) &&
                        bson_iter_find_w_len(&iterator, name.data(), static_cast<int>(name.size()));
  return is_found ? Value(*bson_iter_value(&iterator)) : Value();
}

std::vector<Value> Value::items() const {
  std::vector<Value> all;
  bson_iter_t iterator;
  if (!enter(iterator)) return all;
  while (bson_iter_next(&iterator)) all.emplace_back(*bson_iter_value(&iterator));
  return all;
}

Value binary(std::string_view bytes) {
  // NOLINTNEXTLINE(*-const-cast): a bson_value_t may own its bytes, and this one does not
  char* start = const_cast<char*>(bytes.empty() ? "" : bytes.data());
  bson_value_t value{.value_type = BSON_TYPE_BINARY};
  value.value.v_binary = {reinterpret_cast<std::uint8_t*>(start),
                          static_cast<std::uint32_t>(bytes.size()), BSON_SUBTYPE_BINARY};
  return Value(value);
}

Value date(std::uint64_t milliseconds) {
  return Value({.value_type = BSON_TYPE_DATE_TIME,
                .value = {.v_datetime = static_cast<std::int64_t>(milliseconds)}});
}

Value null() {
  return Value({.value_type = BSON_TYPE_NULL});
}

Value lowest_key() {
  return Value(bson_value_t{.value_type = BSON_TYPE_MINKEY});
}

Value highest_key() {
  return Value(bson_value_t{.value_type = BSON_TYPE_MAXKEY});
}

Bson::Bson(const Value& document) {
  const bson_value_t& raw = document.raw();
  if (raw.value_type == BSON_TYPE_DOCUMENT)
    document_.reset(bson_new_from_data(raw.value.v_doc.data, raw.value.v_doc.data_len));
  if (!document_) throw MalformedBytes("MongoDB sent something else where a document belongs");
}

void Bson::append(std::string_view name, const Value& value) {
  if (!value.exists()) throw MalformedBytes("a reply from MongoDB lacks a field");
  check_appended(
      bson_append_value(raw(), name.data(), static_cast<int>(name.size()), &value.raw()));
}

void Bson::append(std::string_view name, std::string_view text) {
  // libbson would store a null pointer as a BSON null.
  check_appended(bson_append_utf8(raw(), name.data(), static_cast<int>(name.size()),
                                  text.empty() ? "" : text.data(), static_cast<int>(text.size())));
}

void Bson::append(std::string_view name, const BsonArray& array) {
  check_appended(bson_append_array(raw(), name.data(), static_cast<int>(name.size()),
                                   array.as_document().raw()));
}

}  // namespace orderbase::mongodb
