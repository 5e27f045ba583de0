#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "base/text.h"
#include "importer/checks/money_columns.h"
#include "importer/checks/order_stats.h"
#include "importer/fold/groups.h"
#include "importer/fold/sorted_groups.h"
#include "importer/survey/notation_stats.h"
#include "importer/survey/shared_refs.h"

// This folder reads each file once before anything is written. That pass hashes the content,
// determines the notation, cuts the file into chunks, finds scattered orders, and gathers the
// statistics for the checks.
//
// A large file is read by several threads, whose results are merged in file order. Only temporary
// files are written, so a crash loses nothing.
namespace orderbase::importer {

// Hashes a sequence of texts. The hash is a polynomial, so parts of a file can be hashed separately
// and combined to the same value wherever they were cut. Stored refs depend on its values.
class ContentHash {
 public:
  void add(std::string_view text) {
    value_ = (times(value_, kBase) + hash_of(text) % kPrime) % kPrime;
    weight_ = times(weight_, kBase);
  }

  void append(const ContentHash& later) {
    value_ = (times(value_, later.weight_) + later.value_) % kPrime;
    weight_ = times(weight_, later.weight_);
  }

  std::uint64_t value() const { return value_; }

 private:
  static constexpr std::uint64_t kPrime = (std::uint64_t{1} << 61) - 1;
  static constexpr std::uint64_t kBase = 0x0F3A'91C4'7B2E'D865;

  static std::uint64_t times(std::uint64_t left, std::uint64_t right) {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(left) * right % kPrime);
  }

  std::uint64_t value_ = 0;
  std::uint64_t weight_ = 1;  // kBase to the power of the number of texts
};

// A range of a file that starts at a group's first row. Each chunk becomes one task.
struct Chunk {
  Position start;
  std::uint64_t rows_before = 0;
};

// The smallest hashes of a set. Two sets that overlap a lot share many of these.
struct MinHashSketch {
  static constexpr std::size_t kSize = 16;

  std::set<std::uint64_t> hashes;

  void add(std::uint64_t hash);
};

// The result of reading one whole file. It is the same on every machine.
struct Survey {
  std::uint64_t rows = 0;
  ContentHash content;        // of the header and the data rows only
  std::vector<Chunk> chunks;  // at least one
  NonDataRows non_data_rows;
  NotationStats notation;
  OrderStats orders;
  RepeatedAmounts amounts;
  std::optional<Question> money_question;  // the first that was raised
  std::uint64_t swapped_rows = 0;
  ScatteredRefs scattered;
  // Maps the hash of an order number to the line of a faulty row that may be one of its items.
  std::unordered_map<std::uint64_t, std::uint64_t> refs_of_bad_rows;
  MinHashSketch unnumbered_rows;  // of the rows without an order number

  // Returns the chunk's end offset, for GroupReader.
  std::uint64_t end_of(std::size_t chunk) const {
    return chunk + 1 < chunks.size() ? chunks[chunk + 1].start.offset : kEndOfFile;
  }
};

struct SurveyOptions {
  std::uint64_t chunk_bytes = std::uint64_t{16} << 20;
  std::size_t max_listed_scattered = 65'536;
  std::size_t threads = 2;
  std::atomic<std::uint64_t>* rows_read = nullptr;  // a counter for showing progress
  SharedRefs* shared_refs = nullptr;  // collects order numbers when there are several files
};

// Whether survey_file() would use more than one thread on it.
bool is_surveyed_in_parallel(const ReadSpec& spec, const SurveyOptions& options);

// Reads the whole file, so that anything that would stop an import does so before the first write.
// It may set `spec.totals_offset`.
Result<Survey> survey_file(ReadSpec& spec, const SurveyOptions& options);

}  // namespace orderbase::importer
