#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/decimal.h"

namespace orderbase {

// A view of one line of an order. Text is UTF-8.
struct Item {
  std::optional<std::string_view> sku;
  std::optional<std::string_view> name;
  std::optional<Decimal> quantity;
  std::optional<Decimal> price;
  std::string_view detail;  // a compact JSON object, or empty
};

// An order's lines, packed in one string: one allocation, and never larger than their JSON.
class Items {
 public:
  class Iterator {
   public:
    Iterator(std::string_view packed, std::size_t remaining);

    const Item& operator*() const { return item_; }
    Iterator& operator++();
    bool operator==(const Iterator& other) const { return remaining_ == other.remaining_; }

   private:
    ByteReader packed_;
    std::size_t remaining_;
    Item item_;
  };

  Items() = default;
  // From the packed() and size() of others.
  Items(std::string_view packed, std::size_t size) : packed_(packed), size_(size) {}

  // Copies what `item` views.
  void push_back(const Item& item);
  void reserve_bytes(std::size_t bytes) { packed_.reserve(bytes); }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::string_view packed() const { return packed_; }
  std::size_t packed_bytes() const { return packed_.size(); }

  Iterator begin() const { return {packed_, size_}; }
  Iterator end() const { return {{}, 0}; }

 private:
  std::string packed_;
  std::size_t size_ = 0;
};

}  // namespace orderbase
