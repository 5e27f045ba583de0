#include "store/embedded/maintenance/tree_check.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>

#include <fmt/core.h>

#include "store/embedded/index/entries.h"

namespace orderbase::embedded {
namespace {

constexpr std::array kSections = {Section::kList, Section::kLedger, Section::kHolds};

// Streams a section's entries in order, a page at a time.
class EntryStream {
 public:
  struct Copy {
    EntryKey key;
    std::string category;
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
      page_.push_back({entry.key, std::string(entry.category), std::string(entry.payload)});
      return page_.size() < kPageEntries;
    });
  }

  const TreeReader& tree_;
  EntryQuery rest_;
  std::deque<Copy> page_;
};

void report_entry(const EntryKey& key, std::string_view problem, const DifferenceSink& report) {
  if (key.section == Section::kList) {
    report("list entry", fmt::format("the entry of order {} is {}", key.order_id, problem));
  } else if (key.section == Section::kHolds) {
    report("hold",
           fmt::format("the hold of order {}, version {}, is {}", key.order_id, key.step, problem));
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

bool is_summary_correct(const Subtrees& subtrees, const Child& child, const Node& below) {
  const std::optional<std::string> claimed = subtrees.aggregates_of({&child, 1});
  if (!child.summary || !claimed) return true;
  if (split_summary(*claimed, symbols_in(*child.summary)).summary != child.summary) return false;
  // A parent updates its summary incrementally, so it can have one although a child has none.
  const std::optional<std::string> found = subtrees.aggregates_of(below.children, below.entries);
  return !found || found == claimed;
}

void check_summary(const Subtrees& subtrees, const Child& child, const Node& below,
                   const DifferenceSink& report) {
  if (is_summary_correct(subtrees, child, below)) return;
  report("summary",
         fmt::format("the summary of node {} is not that of its entries", child.node_id));
}

void check_summaries(const Subtrees& subtrees, const Node& node, std::size_t depth,
                     const DifferenceSink& report) {
  for (const Child& child : node.children) {
    const Node below = subtrees.load(child, depth + 1);
    check_summary(subtrees, child, below, report);
    check_summaries(subtrees, below, depth + 1, report);
  }
}

// The aggregates that totals and balances are computed from.
std::map<std::string, std::pair<std::int64_t, Decimal>> totals_of(const TreeReader& tree) {
  std::map<std::string, std::pair<std::int64_t, Decimal>> totals;
  for (const Section section : kSections) {
    tree.aggregate({.section = section}, SymbolDetail::kEachSymbol,
                   [&totals](const Aggregate& aggregate) {
                     auto& [count, sum] = totals[std::string(aggregate.category)];
                     count += aggregate.count;
                     sum += aggregate.sum;
                   });
  }
  std::erase_if(totals, [](const auto& total) { return total.second.first == 0; });
  return totals;
}

// A walk down to the entries of some orders.
struct OrdersCheck {
  const Subtrees& subtrees;
  std::vector<OrderId> ids;  // sorted
  const DifferenceSink& report;

  void through(const Node& node, std::span<const Entry> expected, std::size_t depth) const {
    if (node.is_leaf()) return through_leaf(node, expected);
    for (std::size_t index = 0; index < node.children.size(); ++index) {
      const auto end =
          index + 1 == node.children.size()
              ? expected.end()
              : std::ranges::lower_bound(expected, node.children[index + 1].first, {}, &Entry::key);
      const std::span<const Entry> own(expected.begin(), end);
      expected = expected.subspan(own.size());
      if (own.empty()) continue;
      Node below = subtrees.load(node.children[index], depth + 1);
      check_summary(subtrees, node.children[index], below, report);
      below.overlay(node.entries_for(index));
      through(below, own, depth + 1);
    }
  }

  void through_leaf(const Node& leaf, std::span<const Entry> expected) const {
    for (const Entry& wanted : expected) {
      if (wanted.is_removal) continue;
      const auto found = std::ranges::equal_range(leaf.entries, wanted.key, {}, &Entry::key);
      if (found.empty() || found.back().is_removal) {
        report_entry(wanted.key, "missing", report);
      } else if (found.back().category != wanted.category ||
                 found.back().payload != wanted.payload) {
        report_entry(wanted.key, "altered", report);
      } else if (std::ssize(found) != 2 * std::ranges::count_if(found, &Entry::is_removal) + 1) {
        report_entry(wanted.key, "not counted once", report);
      }
    }
    for (const Entry& entry : leaf.live_entries()) {
      if (!std::ranges::binary_search(ids, entry.key.order_id)) continue;
      const auto wanted = std::ranges::equal_range(expected, entry.key, {}, &Entry::key);
      if (wanted.empty() || wanted.back().is_removal) report_entry(entry.key, "extra", report);
    }
  }
};

}  // namespace

void compare_orders(const TreeReader& actual, std::span<const Entry> expected,
                    const DifferenceSink& report) {
  OrdersCheck check{actual.subtrees(), {}, report};
  for (const Entry& entry : expected) check.ids.push_back(entry.key.order_id);
  std::ranges::sort(check.ids);
  check.through(actual.root(), expected, 0);
}

void compare_trees(const TreeReader& actual, const TreeReader& expected,
                   const DifferenceSink& report) {
  bool differs = false;
  const DifferenceSink report_and_remember = [&](std::string_view what, std::string description) {
    differs = true;
    report(what, std::move(description));
  };
  for (const Section section : kSections) {
    compare_entries({actual, section}, {expected, section}, report_and_remember);
  }
  check_summaries(actual.subtrees(), actual.root(), 0, report_and_remember);
  // An entry that was applied twice reads as one, but summaries count it twice.
  if (!differs && totals_of(actual) != totals_of(expected)) {
    report("summary", "the totals are not those of the entries");
  }
}

}  // namespace orderbase::embedded
