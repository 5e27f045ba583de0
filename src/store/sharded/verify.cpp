#include "store/sharded/verify.h"

#include <functional>

#include <fmt/core.h>

#include "base/thread_pool.h"
#include "store/refusals.h"
#include "store/sharded/checkpoint.h"
#include "store/sharded/courier.h"
#include "store/sharded/lines.h"
#include "store/sharded/relay_marks.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kChangesAStep = 1000;
// Time for the relay, whose work the check would otherwise do.
constexpr auto kContinuousDelay = 1s;

using Pass = std::function<Onward(Inspection&, Shard, const Key&)>;

// Each trusts those before it, so that a repair mends causes first.
std::vector<Pass> full_passes() {
  std::vector<Pass> passes{inspect_lost_orders,
                           [](Inspection& inspection, Shard shard, const Key& after) {
                             return inspect_orders(inspection, shard, after);
                           }};
  for (const Table* table : {&kRefs, &kLists, &kLedger, &kCopies, &kRefLookup}) {
    passes.emplace_back([table](Inspection& inspection, Shard shard, const Key& after) {
      return inspect_strays(inspection, shard, *table, after);
    });
  }
  // Writers pass over summaries that are beyond a party's reach, so that is mended before them too.
  passes.emplace_back([](Inspection& inspection, Shard shard, const Key& after) {
    return inspection.repairs ? inspect_reaches(inspection, shard, after) : std::nullopt;
  });
  for (std::size_t level = 1; level <= kLevels; ++level) {
    for (const Tier tier : {Tier{&kListSection, level}, Tier{&kLedgerSection, level}}) {
      passes.emplace_back([tier](Inspection& inspection, Shard shard, const Key& after) {
        return inspect_summaries(inspection, shard, tier, after);
      });
    }
  }
  passes.emplace_back(inspect_reaches);
  return passes;
}

// Checks with different records may run at once, and each goes on from its own progress.
std::string checkpoint_key(VerifyKind kind, const Inspection& inspection) {
  const bool is_rebuild = kind == VerifyKind::kFull && inspection.repairs;
  return fmt::format("verify/run/{}",
                     inspection.party ? "party" : (is_rebuild ? "repair" : name_of(kind)));
}

class Verifier {
 public:
  Verifier(Inspection inspection, const VerifyOptions& options, const Feed& feed, Meta& meta)
      : inspection_(std::move(inspection)),
        options_(options),
        feed_(&feed),
        meta_(&meta),
        checkpoint_(meta, checkpoint_key(options.kind, inspection_)),
        progress_(checkpoint_.progress) {}

  VerifyReport run() {
    const std::string notice = read_notice();
    begin(notice);
    if (options_.kind == VerifyKind::kContinuous) wait_until(started_ + kContinuousDelay);
    if (options_.kind == VerifyKind::kFull) {
      check_everything();
    } else {
      check_changes();
    }
    if (!notice.empty()) report_notice(notice);
    // Otherwise the next incremental check looks at the same changes, and can repair them.
    const VerifyReport& report = inspection_.report;
    if (!inspection_.party &&
        (report.repaired == report.differences || options_.kind == VerifyKind::kContinuous))
      mark_checked();
    progress_ = {};
    return report;
  }

 private:
  bool is_full_repair() const { return inspection_.repairs && options_.kind == VerifyKind::kFull; }

  std::string read_notice() const {
    if (inspection_.party || options_.kind == VerifyKind::kContinuous) return "";
    const Shards& shards = inspection_.shards;
    check_relay_marks(shards);
    // The relay may post it again while it replaces the marks that were lost.
    if (is_full_repair()) catch_up_all(shards, inspection_.heads, inspection_.stop);
    return shards.repair_notice->read(shards);
  }

  void report_notice(const std::string& notice) {
    const Shards& shards = inspection_.shards;
    std::string_view fields = notice;
    inspection_.note(kRelay, {"needs_repair"},
                     fmt::format("asks for a full repair: {}", take_field(fields)),
                     is_full_repair() && shards.repair_notice->remove(shards, notice));
  }

  // What was checked before a database went back counts no more, so the notice is part of the kind.
  void begin(const std::string& notice) {
    const std::string kind =
        fmt::format("{}{}{}{}", name_of(options_.kind), inspection_.repairs ? " repair" : "",
                    inspection_.party ? " of " + *inspection_.party : "", notice);
    if (progress_.kind != kind) {
      const std::string now = feed_->changes(ChangeFeed::kFromNow, 1).next_cursor;
      const bool starts_now =
          options_.kind == VerifyKind::kContinuous && checkpoint_.checked.empty();
      progress_ = {.kind = kind, .cursor = starts_now ? now : checkpoint_.checked, .until = now};
    }
    inspection_.report = progress_.report;
  }

  void mark_checked() {
    checkpoint_.checked = progress_.until;
    if (options_.kind != VerifyKind::kFull) return;
    // If an incremental one is running, it keeps its own place.
    static_cast<void>(guarded<void>([this] {
      Checkpoint incremental(*meta_, checkpoint_key(VerifyKind::kIncremental, inspection_));
      incremental.checked = progress_.until;
      incremental.progress = {};
    }));
  }

  void check_everything() {
    const std::vector<Pass> passes = full_passes();
    const std::size_t shards = inspection_.shards.size();
    while (progress_.step < passes.size() * shards) {
      rest();
      const Onward onward =
          passes[progress_.step / shards](inspection_, progress_.step % shards, progress_.after);
      progress_.after = onward.value_or(Key());
      progress_.step += onward ? 0 : 1;
      progress_.report = inspection_.report;
    }
  }

  void check_changes() {
    for (Feed::ChangedIds page; !page.caught_up;) {
      rest();
      try {
        page = feed_->changed_ids(progress_.cursor, progress_.until, kChangesAStep);
      } catch (const Failure& failure) {
        if (failure.error().code != ErrorCode::kCursorExpired) throw;
        // The changes since the last check were erased, or lost in a restore.
        if (options_.kind == VerifyKind::kContinuous) return;
        if (progress_.step == 0 && progress_.after.empty()) inspection_.report = {};
        return check_everything();
      }
      inspect_orders(inspection_, page.ids);
      progress_.cursor = page.next_cursor;
      progress_.report = inspection_.report;
    }
  }

  void rest() {
    const std::chrono::milliseconds earned(
        options_.rate == 0 ? 0 : inspection_.rows_read * 1000 / options_.rate);
    wait_until(started_ + earned);
  }

  void wait_until(SteadyClock::time_point time) {
    do {
      checkpoint_.save_now_and_then();
      if (!pause_for(std::min<SteadyClock::duration>(time - SteadyClock::now(), 1s),
                     inspection_.stop))
        throw Failure(maintenance_was_stopped());
    } while (SteadyClock::now() < time);
  }

  Inspection inspection_;
  VerifyOptions options_;
  const Feed* feed_;
  Meta* meta_;
  Checkpoint checkpoint_;
  Progress& progress_;
  SteadyClock::time_point started_ = SteadyClock::now();
};

}  // namespace

VerifyReport run_verify(Inspection inspection, const VerifyOptions& options, const Feed& feed,
                        Meta& meta) {
  if (inspection.stop.stop_requested()) throw Failure(maintenance_was_stopped());
  return Verifier(std::move(inspection), options, feed, meta).run();
}

}  // namespace orderbase::sharded
