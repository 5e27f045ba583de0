#include "store/sharded/relay.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/log.h"
#include "base/process_name.h"
#include "store/sharded/courier.h"
#include "store/sharded/lines.h"
#include "store/sharded/per_database.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

using namespace std::chrono_literals;

constexpr Timestamp kLeaseTermMs = 2500;
constexpr auto kLeaseInterval = 500ms;
// A round costs much the same for ten changes as for a hundred, so a busy relay lets them gather.
constexpr auto kQuietInterval = 20ms;
constexpr auto kBusyInterval = 200ms;
constexpr std::size_t kBusyChanges = 32;

const Key kLeaseKey{"lease"};

struct Lease {
  static Lease read(Session& session) {
    const Rows rows = session.read(Lookup{&kRelay, {kLeaseKey}});
    std::string_view text = rows.empty() ? std::string_view() : text_in(rows.front()[1]);
    const auto take_time = [&text] {
      return static_cast<Timestamp>(parse_unsigned(take_field(text)).value_or(0));
    };
    return {std::string(take_field(text)), take_time(), take_time()};
  }

  Row row() const {
    return joined(kLeaseKey, {fmt::format("{}\t{}\t{}", holder, expires, lag_ms)});
  }

  std::string holder;
  Timestamp expires = 0;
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
      next_round = started + (courier_ ? deliver() : kLeaseInterval);
    }
    // So that another server need not wait for it to expire.
    if (courier_) static_cast<void>(guarded<bool>([this] { return hold(0); }));
  }

 private:
  void renew() {
    asked_at_ = SteadyClock::now();
    if (std::vector<Shard> present = shards_in(shards_->engine, database_); present != targets_) {
      targets_ = std::move(present);
      courier_.reset();
    }
    if (targets_.empty()) return;
    const Result<bool> held = guarded<bool>([this] { return hold(kLeaseTermMs); });
    if (!held) return complain(held.error());
    if (!*held) courier_.reset();
    if (*held && !courier_) courier_.emplace(*shards_, targets_);
  }

  bool hold(Timestamp term) {
    const auto is_free = [this](Session& session) {
      const Lease lease = Lease::read(session);
      return lease.holder == name_ || lease.expires <= session.now();
    };
    if (!courier_ && !shards_->read(targets_.front(), View::kLatest, is_free)) return false;
    return shards_->write(targets_.front(), [&](Transaction& transaction) {
      if (!is_free(transaction)) return false;
      transaction.put(kRelay, Lease{name_, transaction.now() + term, lag_ms_}.row());
      transaction.commit();
      lag_ms_ = 0;
      return true;
    });
  }

  // Returns the time from this round to the next.
  SteadyClock::duration deliver() {
    const LastChanges ends = heads_->known();
    const Result<> checked = guarded<void>([&] { courier_->check_not_ahead(ends); });
    if (!checked) complain(checked.error());
    const Courier::Round round = courier_->deliver(ends);
    lag_ms_ = std::max(lag_ms_, system_time() - round.oldest);
    if (round.failure) complain(*round.failure);
    if (round.is_behind && round.changes > 0) return {};
    return round.changes >= kBusyChanges || round.failure ? kBusyInterval : kQuietInterval;
  }

  void complain(const Error& error) {
    if (SteadyClock::now() - complained_at_ < 30s) return;
    complained_at_ = SteadyClock::now();
    log_warning("the relay is held up: " + error.message);
  }

  const Shards* shards_;
  const Heads* heads_;
  std::size_t database_;
  std::string name_ = process_name();
  std::vector<Shard> targets_;
  std::optional<Courier> courier_;  // while it has the lease
  Timestamp lag_ms_ = 0;            // the longest since the lease was renewed
  SteadyClock::time_point asked_at_;
  SteadyClock::time_point complained_at_;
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
  return shards.read(own.front(), View::kLatest, [](Session& session) -> std::optional<RelayState> {
    const Lease lease = Lease::read(session);
    if (lease.expires <= session.now()) return std::nullopt;
    return RelayState{lease.holder, lease.lag_ms};
  });
}

}  // namespace orderbase::sharded
