#include "store/sharded/relay/relay.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/identity.h"
#include "base/log.h"
#include "base/threads.h"
#include "store/lease.h"
#include "store/sharded/engine/engine.h"
#include "store/sharded/engine/rows.h"
#include "store/sharded/relay/relay_applier.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

using namespace std::chrono_literals;

constexpr Timestamp kLeaseTermMs = 2500;
constexpr auto kLeaseInterval = 500ms;
// A round costs about the same for ten changes as for a hundred, so a busy relay waits longer and
// takes more at once.
constexpr auto kQuietInterval = 20ms;
constexpr auto kBusyInterval = 200ms;
constexpr std::size_t kBusyChanges = 32;

const Key kLeaseKey{"lease"};

// The lease is a row in the target database, not in Meta, so that it needs no other database.
struct LeaseRow {
  static LeaseRow read(Session& session) {
    const Rows rows = session.read(Lookup{&kRelay, {kLeaseKey}});
    std::string_view text = rows.empty() ? std::string_view() : text_in(rows.front()[1]);
    const auto take_time = [&text] {
      return static_cast<Timestamp>(parse_unsigned(take_field(text)).value_or(0));
    };
    return {{std::string(take_field(text)), take_time()}, take_time()};
  }

  Row row() const {
    return joined(kLeaseKey, {fmt::format("{}\t{}\t{}", lease.holder, lease.expires, lag_ms)});
  }

  Lease lease;
  Timestamp lag_ms = 0;
};

class Relay {
 public:
  Relay(const Shards& shards, const Heads& heads, std::size_t database)
      : shards_(&shards), heads_(&heads), database_(database) {}

  void run(const std::stop_token& stop) {
    for (SteadyClock::time_point next_round; pause_for(next_round - SteadyClock::now(), stop);) {
      const SteadyClock::time_point started = SteadyClock::now();
      if (started - asked_at_ >= kLeaseInterval) renew();
      next_round = started + (applier_ ? deliver() : kLeaseInterval);
    }
    // Release the lease, so that another server need not wait for it to expire.
    if (applier_) static_cast<void>(guarded<bool>([this] { return hold(0); }));
  }

 private:
  void renew() {
    asked_at_ = SteadyClock::now();
    if (std::vector<Shard> present = shards_in(shards_->engine, database_); present != targets_) {
      targets_ = std::move(present);
      applier_.reset();
    }
    if (targets_.empty()) return;
    const Result<bool> held = guarded<bool>([this] { return hold(kLeaseTermMs); });
    if (!held) return warn(held.error());
    if (!*held) applier_.reset();
    if (*held && !applier_) applier_.emplace(*shards_, targets_);
  }

  // Takes or renews the lease, or releases it with a term of 0. Returns false if another has it.
  bool hold(Timestamp term) {
    const auto is_free = [this](Session& session) {
      const LeaseRow stored = LeaseRow::read(session);
      return stored.lease.is_free_for(name_, session.now());
    };
    if (!applier_ && !shards_->read(targets_.front(), ReadMode::kLatest, is_free)) return false;
    return shards_->write(targets_.front(), [&](Transaction& transaction) {
      if (!is_free(transaction)) return false;
      LeaseRow next{.lag_ms = lag_ms_};
      next.lease.take(name_, transaction.now(), term);
      transaction.put(kRelay, next.row());
      transaction.commit();
      lag_ms_ = 0;
      return true;
    });
  }

  // Runs one round, and returns the delay before the next. What failed is retried in a later round.
  SteadyClock::duration deliver() {
    const LastChanges ends = heads_->known();
    const Result<> checked = guarded<void>([&] { applier_->check_not_ahead(ends); });
    if (!checked) warn(checked.error());
    const RelayApplier::Round round = applier_->deliver(ends);
    lag_ms_ = std::max(lag_ms_, system_time() - round.oldest);
    if (round.failure) warn(*round.failure);
    if (round.is_behind && round.changes > 0) return {};
    return round.changes >= kBusyChanges || round.failure ? kBusyInterval : kQuietInterval;
  }

  void warn(const Error& error) {
    if (SteadyClock::now() - warned_at_ < 30s) return;
    warned_at_ = SteadyClock::now();
    log_warning("the relay is held up: " + error.message);
  }

  const Shards* shards_;
  const Heads* heads_;
  std::size_t database_;
  std::string name_ = process_name();
  std::vector<Shard> targets_;
  std::optional<RelayApplier> applier_;  // set while this process holds the lease
  Timestamp lag_ms_ = 0;                 // the longest since the lease was renewed
  SteadyClock::time_point asked_at_;
  SteadyClock::time_point warned_at_;
};

}  // namespace

std::jthread start_relay(const Shards& shards, const Heads& heads) {
  return run_for_each_database(
      shards.engine, [&shards, &heads](std::size_t database, const std::stop_token& stop) {
        Relay(shards, heads, database).run(stop);
      });
}

std::optional<RelayState> read_relay_state(const Shards& shards, std::size_t database) {
  const std::vector<Shard> own = shards_in(shards.engine, database);
  if (own.empty()) return std::nullopt;
  return shards.read(own.front(), ReadMode::kLatest,
                     [](Session& session) -> std::optional<RelayState> {
                       const LeaseRow stored = LeaseRow::read(session);
                       if (!stored.lease.is_live(session.now())) return std::nullopt;
                       return RelayState{stored.lease.holder, stored.lag_ms};
                     });
}

}  // namespace orderbase::sharded
