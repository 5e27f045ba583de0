#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "json/document.h"
#include "json/writer.h"

// A small key-value table in each store, for the state of the programs around it, such as an
// import's progress. It is as durable as the orders: a copy of the store that has a record also has
// every order that was acknowledged before the record was written.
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
  // Sorted by key. A page may end early, so only an empty page marks the end.
  std::vector<MetaEntry> entries;
  Timestamp now = 0;  // the store's clock, which programs on different machines can share
  // This and every version change whenever the store may have been replaced by an older copy.
  std::uint64_t incarnation = 0;
};

struct MetaChange {
  std::string key;                   // must pass check_name()
  std::optional<std::string> value;  // UTF-8; none removes the record
  std::uint64_t if_version = kMissingVersion;
};

class Meta {
 public:
  virtual ~Meta() = default;

  virtual Result<MetaPage> read_meta(const MetaQuery& query) = 0;
  // Applies all changes or none, and they are durable on return. Fails with kVersionConflict if a
  // record is not at its `if_version`.
  virtual Result<> change_meta(std::span<const MetaChange> changes) = 0;
};

// For implementations of Meta, so that all refuse the same changes with the same messages.
Result<> validate(const MetaChange& change);
Error meta_conflict(const MetaChange& change);

// A record whose value is a JSON object with the number of its format in the member "format".
struct MetaRecord {
  std::optional<json::Document> document;  // none if the record does not exist
  std::uint64_t format = 0;
  std::uint64_t version = kMissingVersion;
  Timestamp now = 0;  // the store's clock at the read
};

// Fails with kUnsupported if the record's format is above `newest_format`.
Result<MetaRecord> read_meta_record(Meta& meta, const std::string& key,
                                    std::uint64_t newest_format);

// The JSON that a server and its clients exchange.

// {"entries": [{"key", "value", "version"}], "now", "incarnation"}
void write_meta_page(json::Writer& out, const MetaPage& page);
Result<MetaPage> parse_meta_page(std::string_view text);

// {"changes": [{"key", "value", "if_version"}]}
void write_meta_changes(json::Writer& out, std::span<const MetaChange> changes);
Result<std::vector<MetaChange>> parse_meta_changes(std::string_view text);

}  // namespace orderbase
