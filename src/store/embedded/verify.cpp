#include "store/embedded/verify.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include <fmt/core.h>

#include "store/embedded/keys.h"
#include "store/embedded/spare_index.h"
#include "store/embedded/tree_check.h"

namespace orderbase::embedded {
namespace {

std::vector<OrderId> sorted_ids(std::string_view bytes) {
  std::vector<OrderId> ids;
  for (ByteReader in(bytes); !in.at_end();) ids.push_back(in.varint());
  std::ranges::sort(ids);
  return ids;
}

class Comparison {
 public:
  Comparison(StoredTables actual, StoredTables expected, std::stop_token stop)
      : actual_(std::move(actual)), expected_(std::move(expected)), stop_(std::move(stop)) {}

  VerifyReport run() && {
    compare_table(Table::kRefs, "", "ref", &Comparison::compare_ref);
    compare_table(Table::kPointers, "", "pointer", &Comparison::compare_pointer);
    compare_table(Table::kParties, kRootPrefix, "node", &Comparison::compare_party);
    return std::move(report_);
  }

 private:
  // A key, and its value in each index: empty where it is missing.
  struct Row {
    std::string_view key;
    std::string_view actual;
    std::string_view expected;
  };

  void compare_table(Table table, std::string_view prefix, std::string_view unreadable,
                     void (Comparison::*compare)(const Row&)) {
    kv::Cursor actual = actual_.stored().scan(table, kv::Range::with_prefix(prefix));
    kv::Cursor expected = expected_.stored().scan(table, kv::Range::with_prefix(prefix));
    while (actual.valid() || expected.valid()) {
      if (stop_.stop_requested()) throw Stopped();
      const bool in_actual =
          actual.valid() && (!expected.valid() || actual.key() <= expected.key());
      const bool in_expected =
          expected.valid() && (!actual.valid() || expected.key() <= actual.key());
      const Row row{(in_actual ? actual : expected).key().substr(prefix.size()),
                    in_actual ? actual.value() : "", in_expected ? expected.value() : ""};
      try {
        (this->*compare)(row);
      } catch (const MalformedBytes& damage) {
        note(unreadable, table == Table::kParties ? row.key : "", damage.what());
      }
      if (in_actual) actual.next();
      if (in_expected) expected.next();
    }
  }

  void compare_ref(const Row& row) {
    if (row.actual == row.expected) return;
    const auto note_those_only_in = [this](std::string_view one, std::string_view other,
                                           std::string_view problem) {
      std::vector<OrderId> ids;
      std::ranges::set_difference(sorted_ids(one), sorted_ids(other), std::back_inserter(ids));
      for (const OrderId id : ids)
        note("ref", "", fmt::format("the ref of order {} is {}", id, problem));
    };
    note_those_only_in(row.expected, row.actual, "missing");
    note_those_only_in(row.actual, row.expected, "extra");
  }

  void compare_pointer(const Row& row) {
    if (row.actual == row.expected) return;
    const char* problem = row.actual.empty()     ? "missing"
                          : row.expected.empty() ? "extra"
                                                 : "altered";
    note("pointer", "",
         fmt::format("the pointer of order {} is {}", ByteReader(row.key).fixed(), problem));
  }

  void compare_party(const Row& row) {
    const TreeReader actual(actual_, row.key, std::string(row.actual));
    if (actual.root().is_leaf() && row.actual == row.expected) return;
    const TreeReader expected(expected_, row.key, std::string(row.expected));
    compare_trees(actual, expected, [&](std::string_view what, std::string description) {
      note(what, row.key, std::move(description));
    });
  }

  void note(std::string_view what, std::string_view party, std::string description) {
    if (report_.differences++ >= VerifyReport::kMaxExamples) return;
    report_.examples.push_back({std::string(what), as_utf8(party), std::move(description)});
  }

  TablesView actual_;
  TablesView expected_;
  std::stop_token stop_;
  VerifyReport report_;
};

}  // namespace

VerifyReport verify_store(kv::Database& db, WriterThread& writer, const std::stop_token& stop) {
  SpareIndex expected(db, writer);
  // With both flushed at one position, only RocksDB has to be compared.
  std::optional<LogView> log;
  std::shared_future<StoredTables> actual;
  writer.run([&](Committer& committer) {
    log = writer.latest()->log;
    actual = committer.index().start_flush();
  });
  const std::uint64_t orders = expected->catch_up(log.value(), stop);
  VerifyReport report = Comparison(actual.get(), expected->start_flush().get(), stop).run();
  report.orders = orders;
  return report;
}

}  // namespace orderbase::embedded
