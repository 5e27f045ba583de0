#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/decimal.h"
#include "store/embedded/log/record.h"
#include "store/embedded/read/snapshot.h"

namespace orderbase::embedded {

// What is available in the accounts that guards have asked about. Each write updates it, so a busy
// account is read from the index only once. Only the writer thread uses it.
//
// It has two generations. When the newer one is full the older is dropped, and an account that is
// asked about moves to the newer. So accounts that are used once cannot push out a busy one.
class AccountCache {
 public:
  explicit AccountCache(std::size_t capacity_bytes);

  // `view` must have exactly the records that have been applied here.
  Decimal available(const StoreView& view, std::string_view party, const std::string& symbol);
  void apply(const Record& record);

  // roll_back() undoes all that was applied since the last set_savepoint().
  void set_savepoint();
  void roll_back();
  void clear();

  std::size_t used_bytes() const { return newer_bytes_ + older_bytes_; }

 private:
  using Generation = boost::unordered_flat_map<std::string, Decimal>;

  // The result is valid until the next call.
  const std::string& key_of(std::string_view party, std::string_view symbol);
  Decimal* find(const std::string& key);
  void insert(const std::string& key, Decimal available);
  // No value means that a rollback must forget the account.
  void note_for_undo(const std::string& key, std::optional<Decimal> before);

  std::size_t generation_bytes_;
  Generation newer_;
  Generation older_;
  std::size_t newer_bytes_ = 0;
  std::size_t older_bytes_ = 0;
  std::string key_;

  bool has_applied_ = false;  // since the savepoint
  std::vector<std::pair<std::string, std::optional<Decimal>>> undo_;
};

}  // namespace orderbase::embedded
