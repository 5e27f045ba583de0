#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/decimal.h"
#include "data/query.h"

namespace orderbase::bench {

// Computes the correct answers by scanning every order that a backend was given. Orders must be
// added oldest first. An order's index is the number of orders added before it.
class Model {
 public:
  void add(const CreateOrder& order);
  std::uint64_t size() const { return entries_.size(); }
  // Forgets all but the first `count` orders.
  void truncate(std::uint64_t count) { entries_.resize(count); }

  // The indexes of the page's orders.
  std::vector<std::uint64_t> page(const Page& page) const;
  std::uint64_t total(const List& list) const;
  Decimal balance(const BalanceOf& account) const;
  Answer report(const Report& report) const;
  // The type, symbol and status that the most orders of a seller share.
  Filter commonest_filter(const std::string& seller) const;

 private:
  using Name = std::uint32_t;

  struct Entry {
    Name buyer;
    Name seller;
    Name type;
    Name symbol;
    Name status;
    Timestamp created_at;
    Decimal amount;
    Decimal settled;
  };

  // The indexes of the list's orders, newest first.
  std::vector<std::uint64_t> members(const List& list) const;
  Name intern(const std::string& text);
  // Returns an unused Name for a text that no order has.
  Name find(const std::string& text) const;

  std::vector<Entry> entries_;
  std::unordered_map<std::string, Name> names_;
  std::vector<std::string> texts_;
};

}  // namespace orderbase::bench
