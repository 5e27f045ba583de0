#include "store/embedded/tree_check.h"

#include <deque>
#include <map>

#include <fmt/core.h>

#include "store/embedded/entries.h"

namespace orderbase::embedded {
namespace {

// A section's entries in order, read a page at a time and with no regard to summaries' counts.
class EntryStream {
 public:
  struct Copy {
    EntryKey key;
    std::string kind;
    std::string payload;

    bool operator==(const Copy&) const = default;
  };

  EntryStream(const TreeReader& tree, Section section) : tree_(tree), rest_{.section = section} {
    refill();
  }

  const Copy* peek() const { return page_.empty() ? nullptr : &page_.front(); }

  void pop() {
    rest_.start_after(page_.front().key, Direction::kOldestFirst);
    page_.pop_front();
    if (page_.empty()) refill();
  }

 private:
  void refill() {
    constexpr std::size_t kPageEntries = 8192;
    tree_.scan(rest_, Direction::kOldestFirst, 0, [this](const Entry& entry) {
      page_.push_back({entry.key, std::string(entry.kind), std::string(entry.payload)});
      return page_.size() < kPageEntries;
    });
  }

  const TreeReader& tree_;
  Selection rest_;
  std::deque<Copy> page_;
};

void report_entry(const EntryKey& key, std::string_view problem, const DifferenceSink& report) {
  if (key.section == Section::kList) {
    report("list entry", fmt::format("the entry of order {} is {}", key.order_id, problem));
  } else {
    report("ledger entry", fmt::format("the entry of order {}, version {}, is {}", key.order_id,
                                       ledger_key(key).version, problem));
  }
}

void compare_entries(EntryStream actual, EntryStream expected, const DifferenceSink& report) {
  while (actual.peek() != nullptr || expected.peek() != nullptr) {
    const auto* found = actual.peek();
    const auto* wanted = expected.peek();
    if (found == nullptr || (wanted != nullptr && wanted->key < found->key)) {
      report_entry(wanted->key, "missing", report);
      expected.pop();
    } else if (wanted == nullptr || found->key < wanted->key) {
      report_entry(found->key, "extra", report);
      actual.pop();
    } else {
      if (*found != *wanted) report_entry(found->key, "altered", report);
      actual.pop();
      expected.pop();
    }
  }
}

bool is_summarized_well(const Subtrees& subtrees, const Child& child, const Node& below) {
  const std::optional<std::string> claimed = subtrees.tallies_of({&child, 1});
  if (!child.summary || !claimed) return true;
  if (divide(*claimed, symbols_in(*child.summary)).summary != child.summary) return false;
  // A parent keeps its summary up to date by itself, so it can have one where a child lost its.
  const std::optional<std::string> found = subtrees.tallies_of(below.children, below.entries);
  return !found || found == claimed;
}

void check_summaries(const Subtrees& subtrees, const Node& node, std::size_t depth,
                     const DifferenceSink& report) {
  for (const Child& child : node.children) {
    const Node below = subtrees.load(child, depth + 1);
    if (!is_summarized_well(subtrees, child, below)) {
      report("summary",
             fmt::format("the summary of node {} is not that of its entries", child.node_id));
    }
    check_summaries(subtrees, below, depth + 1, report);
  }
}

// What totals and balances are read from.
std::map<std::string, std::pair<std::int64_t, Decimal>> totals_of(const TreeReader& tree) {
  std::map<std::string, std::pair<std::int64_t, Decimal>> totals;
  for (const Section section : {Section::kList, Section::kLedger}) {
    tree.tally({.section = section}, Pools::kBySymbol, [&totals](const Tally& tally) {
      auto& [count, sum] = totals[std::string(tally.kind)];
      count += tally.count;
      sum += tally.sum;
    });
  }
  std::erase_if(totals, [](const auto& total) { return total.second.first == 0; });
  return totals;
}

}  // namespace

void compare_trees(const TreeReader& actual, const TreeReader& expected,
                   const DifferenceSink& report) {
  bool differs = false;
  const DifferenceSink note = [&](std::string_view what, std::string description) {
    differs = true;
    report(what, std::move(description));
  };
  for (const Section section : {Section::kList, Section::kLedger}) {
    compare_entries({actual, section}, {expected, section}, note);
  }
  check_summaries(actual.subtrees(), actual.root(), 0, note);
  // An entry that was applied twice reads as one, but is tallied as two.
  if (!differs && totals_of(actual) != totals_of(expected)) {
    report("summary", "the totals are not those of the entries");
  }
}

}  // namespace orderbase::embedded
