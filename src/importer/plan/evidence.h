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
#include "importer/plan/choices.h"
#include "importer/plan/reading.h"
#include "importer/rows/reject_format.h"

namespace orderbase::importer {

// A job's record holds a total for each.
inline constexpr std::size_t kMaxSymbols = 20'000;

// What the rows of a file show of how it writes its values.
class Evidence {
 public:
  using Texts = std::set<std::string, std::less<>>;
  using Symbols = std::unordered_map<std::uint64_t, std::string>;  // by hash

  void add(const Row& row, const Mapping& mapping);
  // Adds that of the rows which follow.
  void append(Evidence later);

  // Gives the reading its decimal mark, date order and signs. What neither the rows nor the choices
  // tell is an error that names the option.
  Result<> settle(const Choices& choices, Reading& reading) const;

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
  Result<> check_statuses(const Reading& reading) const;

  std::array<Marks, 5> marks_;
  std::bitset<3> possible_orders_ = std::bitset<3>().set();
  std::bitset<3> entry_marks_;  // of amounts, by EntryMark
  bool has_positive_refund_ = false;
  bool has_negative_refund_ = false;
  std::string doubtful_date_;
  Texts statuses_;
  Symbols symbols_;
  std::optional<RejectContext> context_;
};

}  // namespace orderbase::importer
