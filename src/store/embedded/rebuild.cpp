#include "store/embedded/rebuild.h"

#include <string>
#include <vector>

#include "store/embedded/entries.h"
#include "store/embedded/keys.h"
#include "store/embedded/spare_index.h"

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
    writer_.run([this](Committer& committer) { committer.index().trees().erase(party_, draft_); });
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
    writer_.run([&](Committer& committer) {
      committer.log().scan(end_, [&](const Record& record) {
        collect(record, committer.log().vocabulary());
        return true;
      });
      add_runs(committer);
      replace_root(committer.index());
      committer.forget_balances();
      // The log knows nothing of this change, so only a flush makes it last.
      flushed = committer.index().start_flush();
    });
    flushed.get();
    return report_;
  }

 private:
  void collect(const Record& record, const Vocabulary& vocabulary) {
    if (record.order.buyer != party_ && record.order.seller != party_) return;
    runs_.push_back(run_for(record, party_, vocabulary));
    report_.orders += record.previous ? 0 : 1;
  }

  void add_runs(Committer& committer) {
    for (const std::string& run : runs_) committer.index().trees().add(party_, draft_, run);
    runs_.clear();
  }

  void replace_root(Index& index) const {
    Tables& tables = index.tables();
    index.trees().erase(party_, root_key(party_));
    tables.put(Table::kParties, root_key(party_), tables.pending().read(Table::kParties, draft_));
    tables.erase(Table::kParties, draft_);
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
