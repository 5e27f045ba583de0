#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "backoffice/aggregate.h"
#include "backoffice/sqlite.h"

namespace orderbase::backoffice {

// A report's aggregates by key, in bounded memory however many there are. Those that do not fit go
// to the table `spill`, and those that are stored in order already are only read at the end.
class Groups {
 public:
  // Returns whether to go on.
  using Visitor = std::function<bool(const std::string& key, const Aggregate& aggregate)>;

  Groups(sql::Connection& db, std::size_t memory_bytes) : db_(db), memory_bytes_(memory_bytes) {}

  // Valid until the next call.
  Aggregate& operator[](const std::string& key);

  // Rows of a key, less `prefix`, and an encoded aggregate, in the order of their keys.
  void add_sorted(sql::Statement rows, std::string prefix, Sign sign);

  // Visits the groups that have orders, in the order of their keys.
  void drain(const Visitor& visit) &&;

 private:
  struct Run {
    sql::Statement rows;
    std::size_t prefix_bytes;
    Sign sign;
    std::string key;

    bool step();
  };

  void spill();

  sql::Connection& db_;
  std::size_t memory_bytes_;
  std::unordered_map<std::string, Aggregate> aggregates_;
  std::size_t used_bytes_ = 0;
  std::optional<sql::Statement> spill_;
  std::vector<Run> runs_;  // each at its first row
};

}  // namespace orderbase::backoffice
