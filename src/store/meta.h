#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

// Small records that the programs around a store keep in it, such as an import's progress. They
// share the orders' fate: a copy of the store that has a record has every order that was
// acknowledged before the record was written.
namespace orderbase {

inline constexpr std::size_t kMaxMetaValueBytes = std::size_t{6} << 20;
inline constexpr std::uint64_t kMissingVersion = 0;

struct MetaQuery {
  std::string prefix;
  std::string after;  // a key, or empty to start at the first
  std::size_t limit = 100;
};

struct MetaEntry {
  std::string key;
  std::string value;
  std::uint64_t version = kMissingVersion;
};

struct MetaPage {
  // In byte order. A page may end early, so only an empty one is the last.
  std::vector<MetaEntry> entries;
  Timestamp now = 0;  // the one clock that programs on several machines agree on
  // Changes whenever the store may have been replaced by an older copy. So do all versions.
  std::uint64_t incarnation = 0;
};

struct MetaChange {
  std::string key;                   // a name
  std::optional<std::string> value;  // UTF-8; none removes the record
  std::uint64_t if_version = kMissingVersion;
};

class Meta {
 public:
  virtual ~Meta() = default;

  virtual Result<MetaPage> read_meta(const MetaQuery& query) = 0;
  // All or none, and durable on return. kVersionConflict if a record is not at its `if_version`.
  virtual Result<> change_meta(std::span<const MetaChange> changes) = 0;
};

// What every store refuses.
Result<> validate(const MetaChange& change);
Error has_changed(const MetaChange& change);

}  // namespace orderbase
