#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "store/embedded/folder/identity.h"
#include "store/embedded/index/entries.h"
#include "store/embedded/keys.h"
#include "store/embedded/maintenance/maintenance.h"
#include "store/embedded/maintenance/shadow_index.h"
#include "store/embedded/maintenance/tree_check.h"

namespace orderbase::embedded {
namespace {

std::vector<OrderId> sorted_ids(std::string_view bytes) {
  std::vector<OrderId> ids;
  for (ByteReader in(bytes); !in.at_end();) ids.push_back(in.varint());
  std::ranges::sort(ids);
  return ids;
}

void add_difference(VerifyReport& report, std::string_view what, std::string_view party,
                    std::string description) {
  if (report.differences++ >= VerifyReport::kMaxExamples) return;
  report.examples.push_back({std::string(what), as_utf8(party), std::move(description)});
}

// Takes the differences in the tree with this root. Only a party's tree can be rebuilt alone.
DifferenceSink differences_in(std::string_view root, VerifyReport& report) {
  return [root, &report](std::string_view what, std::string description) {
    if (root.starts_with(kRootPrefix))
      return add_difference(report, what, tree_name(root), std::move(description));
    if (!root.starts_with(kTagRootPrefix))
      return add_difference(report, "expiry", "", std::move(description));
    add_difference(report, "tag", "",
                   fmt::format("under tag {}, {}", excerpt(tree_name(root)), description));
  };
}

// The position of an order's latest record, according to the tables.
Position latest_position(const TablesView& tables, OrderId id) {
  const std::string pointer = tables.read(Table::kPointers, pointer_key(id));
  return pointer.empty() ? sequence_of(id) : ByteReader(pointer).varint();
}

class OrderTotals {
 public:
  void add(const Order& order) {
    SymbolTotal& total = by_symbol_[order.symbol];
    ++total.orders;
    total.amount += order.amount;
    total.settled += order.settled();
  }

  void move_into(VerifyReport& report) {
    for (auto& [symbol, total] : by_symbol_) {
      total.symbol = symbol;
      report.orders += total.orders;
      report.totals.push_back(std::move(total));
    }
  }

 private:
  std::map<std::string, SymbolTotal> by_symbol_;
};

class Comparison {
 public:
  Comparison(StoredTables actual, StoredTables expected, std::stop_token stop)
      : actual_(std::move(actual)), expected_(std::move(expected)), stop_(std::move(stop)) {}

  VerifyReport run() && {
    compare_table(Table::kRefs, "", &Comparison::compare_ref);
    compare_table(Table::kPointers, "", &Comparison::compare_pointer);
    for (const std::string_view roots : {kRootPrefix, kTagRootPrefix, kExpiryRootKey})
      compare_table(Table::kParties, roots, &Comparison::compare_tree);
    return std::move(report_);
  }

 private:
  // A key, and its value in each index: empty where it is missing.
  struct Row {
    std::string_view key;
    std::string_view actual;
    std::string_view expected;
  };

  void compare_table(Table table, std::string_view prefix,
                     void (Comparison::*compare)(const Row&)) {
    kv::Cursor actual = actual_.stored().scan(table, kv::Range::with_prefix(prefix));
    kv::Cursor expected = expected_.stored().scan(table, kv::Range::with_prefix(prefix));
    while (actual.valid() || expected.valid()) {
      if (stop_.stop_requested()) throw Stopped();
      const bool in_actual =
          actual.valid() && (!expected.valid() || actual.key() <= expected.key());
      const bool in_expected =
          expected.valid() && (!actual.valid() || expected.key() <= actual.key());
      (this->*compare)({(in_actual ? actual : expected).key(), in_actual ? actual.value() : "",
                        in_expected ? expected.value() : ""});
      if (in_actual) actual.next();
      if (in_expected) expected.next();
    }
  }

  void compare_ref(const Row& row) try {
    if (row.actual == row.expected) return;
    const auto add_those_only_in = [this](std::string_view one, std::string_view other,
                                          std::string_view problem) {
      std::vector<OrderId> ids;
      std::ranges::set_difference(sorted_ids(one), sorted_ids(other), std::back_inserter(ids));
      for (const OrderId id : ids)
        add("ref", fmt::format("the ref of order {} is {}", id, problem));
    };
    add_those_only_in(row.expected, row.actual, "missing");
    add_those_only_in(row.actual, row.expected, "extra");
  } catch (const MalformedBytes& damage) {
    add("ref", damage.what());
  }

  void compare_pointer(const Row& row) try {
    if (row.actual == row.expected) return;
    const char* problem = row.actual.empty()     ? "missing"
                          : row.expected.empty() ? "extra"
                                                 : "altered";
    add("pointer",
        fmt::format("the pointer of order {} is {}", ByteReader(row.key).fixed(), problem));
  } catch (const MalformedBytes& damage) {
    add("pointer", damage.what());
  }

  void compare_tree(const Row& row) try {
    const TreeReader actual(actual_, row.key, std::string(row.actual));
    if (actual.root().is_leaf() && row.actual == row.expected) return;
    const TreeReader expected(expected_, row.key, std::string(row.expected));
    compare_trees(actual, expected, differences_in(row.key, report_));
  } catch (const MalformedBytes& damage) {
    differences_in(row.key, report_)("node", damage.what());
  }

  void add(std::string_view what, std::string description) {
    add_difference(report_, what, "", std::move(description));
  }

  TablesView actual_;
  TablesView expected_;
  std::stop_token stop_;
  VerifyReport report_;
};

// Checks the log a slice at a time. Each slice uses the latest snapshot, so that no memtable is
// kept alive for long. An order is checked at its latest record. If that lies past the end of this
// verify, the next verify checks it.
class ChangeCheck {
 public:
  explicit ChangeCheck(std::stop_token stop) : stop_(std::move(stop)) {}

  // Returns where the next slice starts.
  Position check_slice(const StoreView& view, Position from, Position end) {
    constexpr std::size_t kSliceBytes = std::size_t{4} << 20;
    std::size_t bytes = 0;
    Position next = end;
    view.log.scan(from, [&](Record record) {
      if (stop_.stop_requested()) throw Stopped();
      if (record.position >= end || bytes >= kSliceBytes) {
        next = std::min(record.position, end);
        return false;
      }
      bytes += record.weight();
      if (is_to_be_checked(view, record)) check_order(view, std::move(record));
      return true;
    });
    for (auto& [root, runs] : std::exchange(runs_, {})) check_tree(view, root, std::move(runs));
    with_wrong_pointer_.clear();
    return next;
  }

  VerifyReport finish() && {
    totals_.move_into(report_);
    return std::move(report_);
  }

 private:
  bool is_to_be_checked(const StoreView& view, const Record& record) {
    const OrderId id = record.order.id;
    try {
      const Position latest = latest_position(view.tables, id);
      if (latest == record.position) return true;
      if (latest > record.position && view.find(id)) return false;
    } catch (const MalformedBytes&) {  // the pointer leads to no record of this order
    }
    if (with_wrong_pointer_.insert(id).second) {
      totals_.add(record.order);
      add_difference(report_, "pointer", "", fmt::format("the pointer of order {} is wrong", id));
    }
    return false;
  }

  void check_order(const StoreView& view, Record record) {
    const Order& order = record.order;
    totals_.add(order);
    if (order.ref) check_ref(view, order);
    if (record.previous) expect_removals(record);
    // Treated as the order's only record, it yields all of the order's entries.
    record.previous.reset();
    record.version_before = 0;
    record.before = {};
    RecordEntries(record, view.log.dictionaries())
        .for_each_run(
            run_, [this](const std::string& root, std::string_view run) { runs_[root] += run; });
  }

  // The order must have left the tags that the record took from it, and its earlier expiry.
  void expect_removals(const Record& record) {
    const Order& order = record.order;
    const auto expect_none = [&](const std::string& root, Timestamp at) {
      const Entry removal{.key = {Section::kList, at, order.id}, .is_removal = true};
      append_run(runs_[root], {&removal, 1});
    };
    for (const std::string& tag : record.tags_before()) {
      if (std::ranges::find(order.tags, tag) == order.tags.end())
        expect_none(tag_root_key(tag), order.created_at);
    }
    if (record.before.due_at && record.before.due_at != order.due_at())
      expect_none(std::string(kExpiryRootKey), *record.before.due_at);
  }

  void check_ref(const StoreView& view, const Order& order) try {
    const std::string key = ref_key(view.ref_seed, order.ref.value(), order.buyer, order.seller);
    const auto count =
        std::ranges::count(sorted_ids(view.tables.read(Table::kRefs, key)), order.id);
    if (count == 1) return;
    add_difference(
        report_, "ref", "",
        fmt::format("the ref of order {} is {}", order.id, count == 0 ? "missing" : "extra"));
  } catch (const MalformedBytes& damage) {
    add_difference(report_, "ref", "", damage.what());
  }

  void check_tree(const StoreView& view, const std::string& root, std::string runs) try {
    compare_orders(TreeReader(view.tables, root), Node::decode(std::move(runs)).entries,
                   differences_in(root, report_));
  } catch (const MalformedBytes& damage) {
    differences_in(root, report_)("node", damage.what());
  }

  std::stop_token stop_;
  VerifyReport report_;
  OrderTotals totals_;
  std::string run_;                          // a buffer
  std::map<std::string, std::string> runs_;  // by the key of the root
  std::set<OrderId> with_wrong_pointer_;
};

void save_verified(kv::Database& db, const VerifyReport& report, Position end) {
  if (report.differences == 0) save_verified_end(db, end);
}

}  // namespace

VerifyReport verify_store(kv::Database& db, WriterThread& writer, const std::stop_token& stop) {
  ShadowIndex expected(db, writer);
  // With both indexes flushed at one position, only their RocksDB layers need comparing.
  std::optional<LogView> log;
  std::shared_future<StoredTables> actual;
  writer.run([&](Executor& executor) {
    log = writer.latest()->log;
    actual = executor.index().start_flush();
  });
  expected->catch_up(log.value(), stop);
  const TablesView derived(expected->start_flush().get());
  VerifyReport report = Comparison(actual.get(), derived.stored(), stop).run();
  // The totals need a second pass, because only now is each order's latest record known.
  OrderTotals totals;
  log->scan(0, [&](const Record& record) {
    if (stop.stop_requested()) throw Stopped();
    if (latest_position(derived, record.order.id) == record.position) totals.add(record.order);
    return true;
  });
  totals.move_into(report);
  save_verified(db, report, log->end());
  return report;
}

VerifyReport verify_changes(kv::Database& db, WriterThread& writer, const std::stop_token& stop) {
  const std::string verified = read_state(db, kVerifiedKey);
  const Position end = writer.latest()->log.end();
  ChangeCheck check(stop);
  for (Position next = verified.empty() ? 0 : ByteReader(verified).fixed(); next < end;)
    next = check.check_slice(writer.latest()->view(), next, end);
  VerifyReport report = std::move(check).finish();
  save_verified(db, report, end);
  return report;
}

}  // namespace orderbase::embedded
