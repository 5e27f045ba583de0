#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "kv/database.h"
#include "store/meta.h"

namespace orderbase::embedded {

// The records of Meta. They share the orders' commit log, so a crash cannot keep a record while
// losing an order that was committed before it. Safe from any thread. Disk failures are thrown.
class MetaTable {
 public:
  MetaTable(kv::Database& db, Clock clock);

  // Whether the records describe only this folder's index, so that each replica keeps its own.
  static bool are_local(std::span<const MetaChange> changes);

  MetaPage read(const MetaQuery& query) const;
  Result<> change(std::span<const MetaChange> changes);
  // Waits for a change that is under way.
  void drain() { const std::scoped_lock lock(changing_); }

 private:
  std::uint64_t version_of(std::string_view value) const;

  kv::Database* db_;
  kv::Family family_;
  Clock clock_;
  // New at each opening, since a closed folder may have been replaced. A replica catches up with
  // its log, so there it is the log's id.
  std::uint64_t incarnation_;
  std::mutex changing_;
};

}  // namespace orderbase::embedded
