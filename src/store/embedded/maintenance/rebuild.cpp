#include <algorithm>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "base/log.h"
#include "store/embedded/folder/folder.h"
#include "store/embedded/folder/identity.h"
#include "store/embedded/folder/receipts.h"
#include "store/embedded/index/entries.h"
#include "store/embedded/keys.h"
#include "store/embedded/maintenance/maintenance.h"
#include "store/embedded/maintenance/shadow_index.h"
#include "store/embedded/tree/reader.h"

namespace orderbase::embedded {
namespace {

// Each round reads what was written during the previous one, so the rounds get shorter.
constexpr int kCatchUpRounds = 4;

// The first version that gives the party an entry, or 0 if none does.
std::uint32_t first_version_with(std::string_view party, const Order& order) {
  if (order.buyer == party || order.seller == party) return 1;
  const auto is_its = [party](const LegPosting& leg) {
    return leg.from == party || leg.to == party;
  };
  for (std::uint32_t version = 1; version <= order.version(); ++version) {
    const Version& step = order.history[version - 1];
    if (std::ranges::any_of(step.legs, is_its) ||
        std::ranges::find(step.holds, party, &Hold::party) != step.holds.end()) {
      return version;
    }
  }
  return 0;
}

// Builds a party's tree under a draft root in the live index, a slice of the log at a time.
class PartyRebuild {
 public:
  PartyRebuild(WriterThread& writer, std::string_view party)
      : writer_(writer), party_(party), draft_(draft_root_key(party)) {
    // An interrupted rebuild may have left a draft.
    std::shared_ptr<const StoreSnapshot> before;
    writer_.run([&](Executor& executor) {
      before = writer_.latest();
      executor.index().tables().erase(Table::kParties, draft_);
    });
    erase_nodes(before->tables, draft_);
  }

  void catch_up(const std::stop_token& stop) {
    constexpr std::size_t kSliceRuns = 2000;
    const LogView log = writer_.latest()->log;
    log.scan(end_, [&](const Record& record) {
      if (stop.stop_requested()) throw Stopped();
      collect(record, log.dictionaries());
      if (runs_.size() == kSliceRuns)
        writer_.run([this](Executor& executor) { add_runs(executor); });
      return true;
    });
    end_ = log.end();
  }

  RebuildReport finish() {
    std::shared_future<StoredTables> flushed;
    std::shared_ptr<const StoreSnapshot> before;
    writer_.run([&](Executor& executor) {
      before = writer_.latest();
      executor.log().scan(end_, [&](const Record& record) {
        collect(record, executor.log().dictionaries());
        return true;
      });
      add_runs(executor);
      replace_root(executor.index().tables());
      executor.forget_balances();
      // The log does not record this change, so only a flush makes it durable.
      flushed = executor.index().start_flush();
    });
    flushed.get();
    erase_nodes(before->tables, root_key(party_));
    return report_;
  }

 private:
  void collect(const Record& record, const Dictionaries& dictionaries) {
    const std::uint32_t first = first_version_with(party_, record.order);
    if (first == 0) return;
    std::string run;
    RecordEntries(record, dictionaries).append_for(party_, run);
    if (!run.empty()) runs_.push_back(std::move(run));
    report_.orders += first > record.fixed_before() ? 1 : 0;
  }

  void add_runs(Executor& executor) {
    for (const std::string& run : runs_) executor.index().trees().add(draft_, run);
    runs_.clear();
  }

  void replace_root(Tables& tables) const {
    tables.put(Table::kParties, root_key(party_), tables.pending().read(Table::kParties, draft_));
    tables.erase(Table::kParties, draft_);
  }

  // Erases the nodes of an unused tree. Unreadable ones stay until a full rebuild.
  void erase_nodes(const TablesView& tables, const std::string& root) try {
    erase_below(tables, Node::decode(tables.read(Table::kParties, root)), 0);
  } catch (const std::runtime_error& damage) {
    log_warning("some old nodes of party " + excerpt(party_) + " stay: " + damage.what());
  }

  void erase_below(const TablesView& tables, const Node& node, std::size_t depth) {
    if (node.is_leaf()) return;
    for (const Child& child : node.children) {
      erase_below(tables, Subtrees(tables, party_).load(child, depth + 1), depth + 1);
    }
    writer_.run([&](Executor& executor) {
      Tables& live = executor.index().tables();
      for (const Child& child : node.children) {
        live.erase(Table::kParties, node_key(party_, child.node_id));
        if (child.has_overflow()) live.erase(Table::kParties, overflow_key(party_, child.node_id));
      }
    });
  }

  WriterThread& writer_;
  std::string_view party_;
  std::string draft_;
  Position end_ = 0;
  std::vector<std::string> runs_;
  RebuildReport report_;
};

bool is_index_ahead(const Folder& folder, const LogView& log) try {
  return Index(*folder.db, log.dictionaries(), folder.index_settings).end() > log.end();
} catch (const std::runtime_error&) {
  return false;  // an unreadable index is what a rebuild is for
}

// Throws unless every acknowledged order can be read. With `drop_damaged_writes`, lost pages at the
// end of the log are skipped instead, and the receipts of their batches are removed.
void check_whole_log(const Folder& folder, bool drop_damaged_writes) {
  LogWriter log = folder.log_writer();
  if (!drop_damaged_writes && is_index_ahead(folder, log.pending()))
    throw std::runtime_error(std::string(kLatestOrdersAreGone));
  const ReceiptTable receipts(*folder.db);
  try {
    log.pending().scan(0, [](const Record& /*record*/) { return true; });
    if (drop_damaged_writes) receipts.drop_past(log.pending().end());
  } catch (const LostPages& lost) {
    if (lost.pages.end != log.pending().end() / kPageRecords) throw;
    if (!drop_damaged_writes) throw std::runtime_error(std::string(kLatestOrdersAreGone));
    receipts.drop_past(lost.pages.first * kPageRecords);
    log.skip_lost_pages(lost.pages);
  }
}

// The index is dropped only after the whole log has been read, because a store with a damaged log
// can still answer most reads from its old index.
Result<> drop_index(const Options& options, bool drop_damaged_writes) {
  kv::Options opening = kv_options(options);
  opening.drops_ingested = true;
  if (drop_damaged_writes) opening.damaged_writes = kv::DamagedWrites::kDrop;
  const Folder folder = TRY(Folder::open(options, TRY(kv::Database::open(opening))));
  try {
    check_whole_log(folder, drop_damaged_writes);
  } catch (const std::runtime_error& failure) {
    return Error{ErrorCode::kUnavailable,
                 fmt::format("cannot rebuild {}: {}", options.folder.string(), failure.what())};
  }
  const std::uint64_t generation = folder.index_settings.generation;
  Tables::drop_generations_except(*folder.db, generation);  // a verify may have left a newer one
  save_generation(*folder.db, generation + 1);
  Tables::drop_generations_except(*folder.db, generation + 1);
  return {};
}

}  // namespace

RebuildReport rebuild_all(kv::Database& db, WriterThread& writer, const std::stop_token& stop) {
  ShadowIndex index(db, writer);
  RebuildReport report;
  for (int round = 0; round < kCatchUpRounds; ++round) {
    report.orders += index->catch_up(LogView(writer.latest()->log), stop);
  }
  writer.run([&](Executor& executor) {
    report.orders += index->catch_up(executor.log());
    index.take_over(executor);
  });
  return report;
}

RebuildReport rebuild_party(WriterThread& writer, std::string_view party,
                            const std::stop_token& stop) {
  PartyRebuild rebuild(writer, party);
  for (int round = 0; round < kCatchUpRounds; ++round) rebuild.catch_up(stop);
  return rebuild.finish();
}

Result<RebuildReport> rebuild_offline(const Options& options, bool drop_damaged_writes) {
  TRY(drop_index(options, drop_damaged_writes));
  const Folder folder = TRY(Folder::open(options));
  const LogWriter log = folder.log_writer();
  const std::unique_ptr<Index> index = folder.open_index(log.pending());
  const RebuildReport report{.orders = index->catch_up(log.pending())};
  index->start_flush().get();
  return report;
}

}  // namespace orderbase::embedded
