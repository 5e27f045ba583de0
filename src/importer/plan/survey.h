#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <set>
#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "importer/plan/content_hash.h"
#include "importer/plan/evidence.h"
#include "importer/plan/groups.h"
#include "importer/plan/money_columns.h"
#include "importer/plan/order_evidence.h"
#include "importer/plan/shared_refs.h"
#include "importer/plan/sorted_groups.h"

namespace orderbase::importer {

// A range of a file that splits no group.
struct Piece {
  Position start;
  std::uint64_t rows_before = 0;
};

// The smallest hashes of a set. Two sets that have much in common have these in common.
struct Sketch {
  static constexpr std::size_t kSize = 16;

  std::set<std::uint64_t> hashes;

  void add(std::uint64_t hash);
};

// What only the whole file can tell. It is the same on every machine.
struct Survey {
  std::uint64_t rows = 0;
  ContentHash content;        // of the header and the rows, whatever lies between them
  std::vector<Piece> pieces;  // at least one
  Remarks remarks;
  Evidence evidence;
  OrderEvidence orders;
  RepeatedAmounts amounts;
  std::optional<Question> money_question;  // the first
  std::uint64_t swapped_rows = 0;
  Scattered scattered;
  // A faulty row, at the line given, may be an item of the refs with these hashes.
  std::unordered_map<std::uint64_t, std::uint64_t> doubtful_refs;
  Sketch unnumbered_rows;  // those that need a ref made up

  // Where a piece ends, for GroupReader.
  std::uint64_t end_of(std::size_t piece) const {
    return piece + 1 < pieces.size() ? pieces[piece + 1].start.offset : kEndOfFile;
  }
};

struct SurveyOptions {
  std::uint64_t piece_bytes = std::uint64_t{16} << 20;
  std::size_t max_listed_scattered = 65'536;
  std::size_t threads = 2;
  std::atomic<std::uint64_t>* rows_read = nullptr;  // counts on, for those who wait
  SharedRefs* shared_refs = nullptr;  // takes each order's number, in an import of several files
};

// Whether survey_file() would use more than one thread on it.
bool is_surveyed_in_parallel(const Reading& reading, const SurveyOptions& options);

// Reads the file through, so that whatever would stop an import stops it before any write. It may
// set the reading's totals_offset.
Result<Survey> survey_file(Reading& reading, const SurveyOptions& options);

}  // namespace orderbase::importer
