#include "store/embedded/rebuild.h"

#include <string>
#include <vector>

#include "base/log.h"
#include "store/embedded/entries.h"
#include "store/embedded/keys.h"
#include "store/embedded/spare_index.h"
#include "store/embedded/subtrees.h"

namespace orderbase::embedded {
namespace {

// Each round reads what was written during the one before, so the rounds get shorter.
constexpr int kCatchUpRounds = 4;

// Builds a party's tree under another root in the live index, a slice of the log at a time.
class PartyRebuild {
 public:
  PartyRebuild(WriterThread& writer, std::string_view party)
      : writer_(writer), party_(party), draft_(draft_root_key(party)) {
    // A rebuild that was cut short may have left one.
    std::shared_ptr<const Moment> before;
    writer_.run([&](Committer& committer) {
      before = writer_.latest();
      committer.index().tables().erase(Table::kParties, draft_);
    });
    erase_nodes(before->tables, draft_);
  }

  void catch_up(const std::stop_token& stop) {
    constexpr std::size_t kSliceRuns = 2000;
    const LogView log = writer_.latest()->log;
    log.scan(end_, [&](const Record& record) {
      if (stop.stop_requested()) throw Stopped();
      collect(record, log.vocabulary());
      if (runs_.size() == kSliceRuns)
        writer_.run([this](Committer& committer) { add_runs(committer); });
      return true;
    });
    end_ = log.end();
  }

  RebuildReport finish() {
    std::shared_future<StoredTables> flushed;
    std::shared_ptr<const Moment> before;
    writer_.run([&](Committer& committer) {
      before = writer_.latest();
      committer.log().scan(end_, [&](const Record& record) {
        collect(record, committer.log().vocabulary());
        return true;
      });
      add_runs(committer);
      replace_root(committer.index().tables());
      committer.forget_balances();
      // The log knows nothing of this change, so only a flush makes it last.
      flushed = committer.index().start_flush();
    });
    flushed.get();
    erase_nodes(before->tables, root_key(party_));
    return report_;
  }

 private:
  void collect(const Record& record, const Vocabulary& vocabulary) {
    if (record.order.buyer != party_ && record.order.seller != party_) return;
    Runs(record, vocabulary).append_for(party_, runs_.emplace_back());
    report_.orders += record.previous ? 0 : 1;
  }

  void add_runs(Committer& committer) {
    for (const std::string& run : runs_) committer.index().trees().add(party_, draft_, run);
    runs_.clear();
  }

  void replace_root(Tables& tables) const {
    tables.put(Table::kParties, root_key(party_), tables.pending().read(Table::kParties, draft_));
    tables.erase(Table::kParties, draft_);
  }

  // Of a tree that is no longer in use. What cannot be read stays until a full rebuild.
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
    writer_.run([&](Committer& committer) {
      Tables& live = committer.index().tables();
      for (const Child& child : node.children) {
        live.erase(Table::kParties, node_key(party_, child.node_id));
        if (child.has_annex()) live.erase(Table::kParties, annex_key(party_, child.node_id));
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

}  // namespace

RebuildReport rebuild_all(kv::Database& db, WriterThread& writer, const std::stop_token& stop) {
  SpareIndex index(db, writer);
  RebuildReport report;
  for (int round = 0; round < kCatchUpRounds; ++round) {
    report.orders += index->catch_up(LogView(writer.latest()->log), stop);
  }
  writer.run([&](Committer& committer) {
    report.orders += index->catch_up(committer.log());
    index.take_over(committer);
  });
  return report;
}

RebuildReport rebuild_party(WriterThread& writer, std::string_view party,
                            const std::stop_token& stop) {
  PartyRebuild rebuild(writer, party);
  for (int round = 0; round < kCatchUpRounds; ++round) rebuild.catch_up(stop);
  return rebuild.finish();
}

}  // namespace orderbase::embedded
