#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "base/result.h"
#include "importer/mapping/read_spec.h"
#include "importer/mapping/user_options.h"
#include "importer/rows/reject_format.h"

namespace orderbase::importer {

// The job's record holds a total for each symbol, and its size is limited.
inline constexpr std::size_t kMaxSymbols = 20'000;

// Gathers how a file writes its values: the decimal mark, the date order, signs, statuses and
// symbols.
class NotationStats {
 public:
  using Texts = std::set<std::string, std::less<>>;
  using Symbols = std::unordered_map<std::uint64_t, std::string>;  // by hash

  void add(const Row& row, const Mapping& mapping);
  // Merges the statistics of the rows that follow these.
  void append(NotationStats later);

  // Sets the decimal mark, the date order and the signs in `spec`. If neither the rows nor the
  // options determine one, the error names the option to give.
  Result<> resolve(const UserOptions& user_options, ReadSpec& spec) const;

  const Texts& statuses() const { return statuses_; }  // the first few
  const Symbols& symbols() const { return symbols_; }

 private:
  struct Marks {
    std::uint64_t count = 0;
    std::string example;
  };

  void add_cells(const Cells& cells, const Mapping& mapping);
  void add_sign(Field field, std::string_view text);
  void add_time(std::string_view text);
  const Marks& marks(MarkHint hint) const { return marks_[static_cast<std::size_t>(hint)]; }

  Result<DecimalMark> decimal_mark(const Layout& layout) const;
  Result<std::optional<DateOrder>> date_order() const;
  Signs signs() const;
  Result<> check_symbols(const Mapping& mapping) const;
  Result<> check_statuses(const ReadSpec& spec) const;

  std::array<Marks, 5> marks_;
  std::bitset<3> possible_orders_ = std::bitset<3>().set();
  std::bitset<3> entry_marks_;  // of amounts, by EntryMark
  bool has_positive_refund_ = false;
  bool has_negative_refund_ = false;
  std::string ambiguous_date_;
  Texts statuses_;
  Symbols symbols_;
  std::optional<RejectContext> context_;
};

}  // namespace orderbase::importer
