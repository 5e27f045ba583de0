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

// The records of Meta. They go through the same write-ahead log as the orders, which is what keeps
// them from outliving any. Failures of the disk are thrown.
class MetaTable {
 public:
  MetaTable(kv::Database& db, Clock clock);

  MetaPage read(const MetaQuery& query) const;
  Result<> change(std::span<const MetaChange> changes);

 private:
  std::uint64_t version_of(std::string_view value) const;

  kv::Database* db_;
  kv::Family family_;
  Clock clock_;
  std::uint64_t incarnation_;  // of this opening: a folder can be replaced only while it is closed
  std::mutex changing_;
};

}  // namespace orderbase::embedded
