#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace orderbase::json {

enum class Type : std::uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

// A parsed value. Its descendants follow it in one array, in the order of the text.
struct Node {
  Type type;
  std::uint32_t span;  // this node and its descendants
  std::uint32_t key_offset;
  std::uint32_t key_size;
  std::uint32_t text_size;  // the text follows the key
};

// A view of a value in a Document. Numbers keep their digits: nothing passes through a float.
class Value {
 public:
  class Iterator;

  Value(const Node* node, const char* strings) : node_(node), strings_(strings) {}

  Type type() const { return node_->type; }
  bool is_null() const { return type() == Type::kNull; }
  bool is_object() const { return type() == Type::kObject; }
  bool is_array() const { return type() == Type::kArray; }

  // Its key, if it is a member of an object.
  std::string_view key() const { return {strings_ + node_->key_offset, node_->key_size}; }
  // A string's content, or a number, true, false or null as written. Empty for the others.
  std::string_view text() const {
    return {strings_ + node_->key_offset + node_->key_size, node_->text_size};
  }

  // The members of an object or the elements of an array.
  Iterator begin() const;
  Iterator end() const;
  bool empty() const { return node_->span == 1; }
  std::optional<Value> find(std::string_view key) const;
  // The size of all the keys and texts in it.
  std::size_t text_bytes() const {
    const Node& last = node_[node_->span - 1];
    return last.key_offset + last.key_size + last.text_size - node_->key_offset;
  }

 private:
  const Node* node_;
  const char* strings_;
};

class Value::Iterator {
 public:
  explicit Iterator(Value value) : value_(value) {}

  Value operator*() const { return value_; }
  Iterator& operator++() {
    value_.node_ += value_.node_->span;
    return *this;
  }
  bool operator==(const Iterator& other) const { return value_.node_ == other.value_.node_; }

 private:
  Value value_;
};

inline Value::Iterator Value::begin() const {
  return Iterator({node_ + 1, strings_});
}

inline Value::Iterator Value::end() const {
  return Iterator({node_ + node_->span, strings_});
}

inline std::optional<Value> Value::find(std::string_view key) const {
  for (const Value member : *this) {
    if (member.key() == key) return member;
  }
  return std::nullopt;
}

}  // namespace orderbase::json
