#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <bson/bson.h>

namespace orderbase::mongodb {

// A view of a value in a document, which must outlive it. Reading it as the wrong type throws
// MalformedBytes.
class Value {
 public:
  Value() = default;
  explicit Value(const bson_value_t& value) : value_(value) {}
  explicit Value(const bson_t& document);

  bool exists() const { return value_.value_type != BSON_TYPE_EOD; }
  bool is_text() const { return value_.value_type == BSON_TYPE_UTF8; }
  bool is_number() const;  // an integer or a date
  bool is_true() const { return value_.value_type == BSON_TYPE_BOOL && value_.value.v_bool; }

  std::string_view text() const;
  std::string_view bytes() const;
  std::uint64_t number() const;

  // These two return nothing unless the value is a document or an array.
  Value operator[](std::string_view name) const;
  std::vector<Value> items() const;

  const bson_value_t& raw() const { return value_; }

 private:
  bool enter(bson_iter_t& iterator) const;

  bson_value_t value_{};
};

Value binary(std::string_view bytes);
Value date(std::uint64_t milliseconds);
Value null();
Value lowest_key();
Value highest_key();

class BsonArray;

// Builds and owns a document: Bson("find", "rows", "filter", Bson("_id", id)). Text is always added
// as a value and never parsed, so it cannot inject an operator.
class Bson {
 public:
  Bson() : document_(bson_new()) {}
  explicit Bson(const Value& document);
  explicit Bson(const bson_t& other) : document_(bson_copy(&other)) {}

  template <typename First, typename... Rest>
  Bson(std::string_view name, const First& value, const Rest&... rest) : Bson() {
    add(name, value, rest...);
  }

  template <typename First, typename... Rest>
  Bson& add(std::string_view name, const First& value, const Rest&... rest) {
    append(name, value);
    if constexpr (sizeof...(rest) > 0) add(rest...);
    return *this;
  }

  Value operator[](std::string_view name) const { return Value(*document_)[name]; }
  std::size_t bytes() const { return document_->len; }
  const bson_t* raw() const { return document_.get(); }
  bson_t* raw() { return document_.get(); }

 private:
  struct Destroy {
    void operator()(bson_t* document) const { bson_destroy(document); }
  };

  void append(std::string_view name, const Value& value);
  void append(std::string_view name, std::string_view text);
  void append(std::string_view name, const Bson& document) { append(name, Value(*document.raw())); }
  void append(std::string_view name, const BsonArray& array);

  template <std::integral Number>
  void append(std::string_view name, Number number) {
    if constexpr (std::same_as<Number, bool>) {
      append(name, Value({.value_type = BSON_TYPE_BOOL, .value = {.v_bool = number}}));
    } else {
      const auto wide = static_cast<std::int64_t>(number);
      append(name, Value({.value_type = BSON_TYPE_INT64, .value = {.v_int64 = wide}}));
    }
  }

  std::unique_ptr<struct _bson_t, Destroy> document_;
};

class BsonArray {
 public:
  template <typename... Items>
  static BsonArray of(const Items&... items) {
    BsonArray array;
    (array.push(items), ...);
    return array;
  }

  template <typename Item>
  void push(const Item& item) {
    items_.add(std::to_string(size_++), item);
  }

  bool empty() const { return size_ == 0; }
  const Bson& as_document() const { return items_; }

 private:
  Bson items_;
  std::size_t size_ = 0;
};

// Collects items, and passes them to `send` in arrays that each fit in one command.
template <typename Send>
class Parts {
 public:
  explicit Parts(Send send) : send_(std::move(send)) {}

  template <typename Item>
  void push(const Item& item) {
    constexpr std::size_t kBytes = std::size_t{2} << 20;  // leaves room for a last item of 8 MiB
    array_.push(item);
    if (array_.as_document().bytes() > kBytes) finish();
  }

  void finish() {
    if (!array_.empty()) send_(std::exchange(array_, {}));
  }

 private:
  Send send_;
  BsonArray array_;
};

}  // namespace orderbase::mongodb
