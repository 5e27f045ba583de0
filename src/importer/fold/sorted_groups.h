#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>
#include <unordered_set>

#include "base/result.h"
#include "base/text.h"
#include "importer/fold/groups.h"

struct sqlite3;
struct sqlite3_stmt;

namespace orderbase::importer {

// The order numbers whose rows are not all adjacent.
struct ScatteredRefs {
  std::unordered_set<std::uint64_t> hashes;
  bool is_all = false;  // there were too many to list, so every number counts

  bool empty() const { return !is_all && hashes.empty(); }
  bool has(std::string_view ref) const {
    return !ref.empty() && !empty() && (is_all || hashes.contains(hash_of(ref)));
  }
};

// Gathers the rows of scattered orders by sorting them in temporary files, in a few MiB of memory.
class SortedGroups {
 public:
  // Reads the whole file, and gives the groups that are not scattered to `visit_others`.
  static Result<SortedGroups> sort(const ReadSpec& spec, const ScatteredRefs& scattered,
                                   const std::stop_token& stop,
                                   const std::function<void(Group)>& visit_others = {});

  // Returns the groups by order number, each with its rows in file order, and nothing at the end.
  Result<std::optional<Group>> next();

 private:
  struct Release {
    void operator()(sqlite3* database) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  Result<> prepare(const char* sql);
  Result<> insert(const Group& group);
  Result<> step();
  std::string_view column(int index) const;
  Error failure() const;

  std::unique_ptr<sqlite3, Release> database_;
  std::unique_ptr<sqlite3_stmt, Release> statement_;
  bool has_row_ = false;
};

}  // namespace orderbase::importer
