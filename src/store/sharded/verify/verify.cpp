#include "store/sharded/verify/verify.h"

#include <functional>

#include <fmt/core.h>

#include "base/threads.h"
#include "store/sharded/engine/rows.h"
#include "store/sharded/relay/relay_applier.h"
#include "store/sharded/relay/relay_marks.h"
#include "store/sharded/tables/tables.h"
#include "store/sharded/verify/checkpoint.h"
#include "store/store.h"

namespace orderbase::sharded {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kChangesPerStep = 1000;
// A continuous check waits this long for the relay, or it would have to do the relay's work.
constexpr auto kContinuousDelay = 1s;

using Pass = std::function<ResumeKey(CheckContext&, Shard, const Key&)>;

// Each pass relies on the passes before it, so a repair fixes causes before their effects.
std::vector<Pass> full_passes() {
  std::vector<Pass> passes{check_lost_orders,
                           [](CheckContext& context, Shard shard, const Key& after) {
                             return check_orders(context, shard, after);
                           },
                           check_leg_orders};
  for (const Table* table :
       {&kRefs, &kDue, &kLists, &kLedger, &kHolds, &kCopies, &kStubs, &kRefLookup, &kTags}) {
    passes.emplace_back([table](CheckContext& context, Shard shard, const Key& after) {
      return check_orphans(context, shard, *table, after);
    });
  }
  // SummaryWriter skips summaries beyond a party's extent, so a repair fixes the extents before the
  // summaries as well as after them.
  passes.emplace_back([](CheckContext& context, Shard shard, const Key& after) {
    return context.repairs ? check_extents(context, shard, after) : std::nullopt;
  });
  for (std::size_t level = 1; level <= kLevels; ++level) {
    for (const PartyIndex* index : kPartyIndexes) {
      passes.emplace_back(
          [tier = SummaryTier{index, level}](CheckContext& context, Shard shard, const Key& after) {
            return check_summaries(context, shard, tier, after);
          });
    }
  }
  passes.emplace_back(check_extents);
  passes.emplace_back(check_head);
  return passes;
}

// Checks with different keys may run at once, and each resumes from its own checkpoint.
std::string checkpoint_key(VerifyKind kind, const CheckContext& context) {
  const bool is_rebuild = kind == VerifyKind::kFull && context.repairs;
  return fmt::format("verify/run/{}",
                     context.party ? "party" : (is_rebuild ? "repair" : name_of(kind)));
}

class Verifier {
 public:
  Verifier(CheckContext context, const VerifyOptions& options, const Feed& feed, Meta& meta)
      : context_(std::move(context)),
        options_(options),
        feed_(&feed),
        meta_(&meta),
        checkpoint_(meta, checkpoint_key(options.kind, context_)),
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
    // If differences remain, the next incremental check must read the same changes, so that it can
    // repair them.
    const VerifyReport& report = context_.report;
    if (!context_.party &&
        (report.repaired == report.differences || options_.kind == VerifyKind::kContinuous))
      mark_checked();
    progress_ = {};
    return report;
  }

 private:
  bool is_full_repair() const { return context_.repairs && options_.kind == VerifyKind::kFull; }

  std::string read_notice() const {
    if (context_.party || options_.kind == VerifyKind::kContinuous) return "";
    const Shards& shards = context_.shards;
    check_relay_marks(shards);
    // Let the relay replace its lost marks first, because doing so may set the notice again.
    if (is_full_repair()) catch_up_all(shards, context_.heads, context_.stop);
    return shards.repair_notice->read(shards);
  }

  void report_notice(const std::string& notice) {
    const Shards& shards = context_.shards;
    std::string_view fields = notice;
    context_.note(kRelay, {"needs_repair"},
                  fmt::format("asks for a full repair: {}", take_field(fields)),
                  is_full_repair() && shards.repair_notice->remove(shards, notice));
  }

  // The notice is part of the kind, so that progress from before a loss of commits is discarded.
  void begin(const std::string& notice) {
    const std::string kind =
        fmt::format("{}{}{}{}", name_of(options_.kind), context_.repairs ? " repair" : "",
                    context_.party ? " of " + *context_.party : "", notice);
    if (progress_.kind != kind) {
      const std::string now = feed_->changes(ChangeFeed::kFromNow, 1).next_cursor;
      const bool starts_now =
          options_.kind == VerifyKind::kContinuous && checkpoint_.checked.empty();
      progress_ = {.kind = kind, .cursor = starts_now ? now : checkpoint_.checked, .until = now};
    }
    context_.report = progress_.report;
  }

  void mark_checked() {
    checkpoint_.checked = progress_.until;
    if (options_.kind != VerifyKind::kFull) return;
    // This fails if an incremental check is running, which then keeps its own position.
    static_cast<void>(guarded<void>([this] {
      Checkpoint incremental(*meta_, checkpoint_key(VerifyKind::kIncremental, context_));
      incremental.checked = progress_.until;
      incremental.progress = {};
    }));
  }

  void check_everything() {
    const std::vector<Pass> passes = full_passes();
    const std::size_t shards = context_.shards.size();
    while (progress_.step < passes.size() * shards) {
      throttle();
      const ResumeKey resume_after =
          passes[progress_.step / shards](context_, progress_.step % shards, progress_.after);
      progress_.after = resume_after.value_or(Key());
      progress_.step += resume_after ? 0 : 1;
      progress_.report = context_.report;
    }
  }

  void check_changes() {
    for (Feed::ChangedIds page; !page.caught_up;) {
      throttle();
      try {
        page = feed_->changed_ids(progress_.cursor, progress_.until, kChangesPerStep);
      } catch (const Failure& failure) {
        if (failure.error().code != ErrorCode::kCursorExpired) throw;
        // The changes since the last check were erased, or lost in a restore.
        if (options_.kind == VerifyKind::kContinuous) return;
        if (progress_.step == 0 && progress_.after.empty()) context_.report = {};
        return check_everything();
      }
      check_orders(context_, page.ids);
      progress_.cursor = page.next_cursor;
      progress_.report = context_.report;
    }
  }

  void throttle() {
    const std::chrono::milliseconds earned(
        options_.rate == 0 ? 0 : context_.rows_read * 1000 / options_.rate);
    wait_until(started_ + earned);
  }

  void wait_until(SteadyClock::time_point time) {
    do {
      checkpoint_.save_if_due();
      if (!pause_for(std::min<SteadyClock::duration>(time - SteadyClock::now(), 1s), context_.stop))
        throw Failure(maintenance_was_stopped());
    } while (SteadyClock::now() < time);
  }

  CheckContext context_;
  VerifyOptions options_;
  const Feed* feed_;
  Meta* meta_;
  Checkpoint checkpoint_;
  VerifyProgress& progress_;
  SteadyClock::time_point started_ = SteadyClock::now();
};

}  // namespace

VerifyReport run_verify(CheckContext context, const VerifyOptions& options, const Feed& feed,
                        Meta& meta) {
  if (context.stop.stop_requested()) throw Failure(maintenance_was_stopped());
  return Verifier(std::move(context), options, feed, meta).run();
}

}  // namespace orderbase::sharded
