#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "counters/limits.h"
#include "counters/queries.h"
#include "counters/tiers.h"

// Every column family and key of counters and boards. docs/storage.md describes their values.
namespace orderbase::counters::embedded {

// Identifies a counter or a board. One that is deleted and created again gets a new id.
using Id = std::uint64_t;
inline constexpr int kIdBytes = 6;

inline std::string numbered(std::string key, std::uint64_t number, int width) {
  ByteWriter(key).fixed(number, width);
  return key;
}

inline constexpr std::string_view kJournalFamily = "counters";
inline constexpr std::string_view kFormatKey = "format";
inline constexpr std::string_view kJournalPrefix = "j";

inline std::string journal_key(std::uint64_t position) {
  return numbered(std::string(kJournalPrefix), position, 8);
}

// Keys start with the tier and the time, so that a tier's expired cells form one range.
inline constexpr std::string_view kCellsFamily = "cells";
inline constexpr std::int64_t kChunkBuckets = 128;
inline constexpr int kChunkBytes = 4;

inline std::string chunk_prefix(Tier tier, std::int64_t chunk) {
  return numbered(numbered("", tier, 1), chunk, kChunkBytes);
}

inline std::string cells_key(Tier tier, std::int64_t chunk, Id counter, std::string_view member) {
  return numbered(chunk_prefix(tier, chunk), counter, kIdBytes).append(member);
}

inline std::int64_t chunk_in(std::string_view cells_key) {
  return static_cast<std::int64_t>(ByteReader(cells_key.substr(1)).fixed(kChunkBytes));
}

inline std::string_view member_in(std::string_view cells_key) {
  return cells_key.substr(1 + kChunkBytes + kIdBytes);
}

inline constexpr std::string_view kRecordsFamily = "records";
inline constexpr std::string_view kCheckpointKey = "s";
inline constexpr std::string_view kDeletedPrefix = "x";

inline std::string head_key(Collection collection, std::string_view name) {
  return std::string(collection == Collection::kCounters ? "c" : "b").append(name);
}

inline std::string member_key(Id board, std::string_view member) {
  return numbered("m", board, kIdBytes).append(member);
}

inline std::string nodes_prefix(Id board) {
  return numbered("n", board, kIdBytes);
}

inline std::string deleted_key(Id id) {
  return numbered(std::string(kDeletedPrefix), id, kIdBytes);
}

// Keys start with the period in which the ref was used, so that expired refs form one range.
inline std::string ref_key(Timestamp used_at, std::string_view scoped_ref) {
  return numbered("r", used_at < 0 ? 0 : used_at / kRefLifetime, 4).append(scoped_ref);
}

}  // namespace orderbase::counters::embedded
