#include "cluster/joining.h"

#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/identity.h"
#include "base/log.h"
#include "cluster/peers.h"
#include "cluster/retries.h"
#include "kv/failures.h"
#include "store/embedded/backup/backup.h"
#include "store/embedded/folder/replica_state.h"
#include "store/embedded/open.h"
#include "store/embedded/replica/local_copy.h"

namespace orderbase::cluster {
namespace {

using embedded::ReplicaState;
using replication::LogIdentity;

std::uint64_t new_log_id() {
  return random_number() | 1U;
}

LogIdentity new_identity(std::uint64_t id, std::optional<std::uint64_t> seed) {
  std::string secret;
  while (secret.size() < 64) secret += fmt::format("{:016x}", random_number());
  return {id, std::move(secret), seed};
}

Result<std::optional<ReplicaState>> replica_state_of(kv::Database& db) {
  return kv::guarded<std::optional<ReplicaState>>([&] { return embedded::read_replica_state(db); });
}

class Joining {
 public:
  Joining(replication::SharedLog& log, const embedded::Options& store, net::TlsContext::Shared tls,
          std::stop_token stop)
      : log_(log), store_(store), tls_(std::move(tls)), stop_(std::move(stop)) {}

  Result<JoinedCopy> run() {
    TRY(open());
    const std::optional<ReplicaState> state = TRY(replica_state_of(*db_));
    LogIdentity identity = TRY(state ? resume(*state) : become_a_copy());
    return JoinedCopy{std::move(db_), std::move(identity)};
  }

 private:
  Result<> open() {
    Result<std::shared_ptr<kv::Database>> opened = embedded::open_database(store_);
    if (!opened && embedded::is_marked_as_replica(store_.folder))
      return with_rejoining_advice(std::move(opened.error()));
    db_ = TRY(std::move(opened));
    return {};
  }

  Result<LogIdentity> become_a_copy() {
    std::optional<LogIdentity> identity = TRY(log_.identity());
    if (!TRY(embedded::holds_no_store(*db_))) {
      if (identity) return two_stores();
      return take_on_log();
    }
    if (!identity) identity = TRY(log_.create(new_identity(new_log_id(), random_number())));
    TRY(fetch_copy(*identity));
    return *std::move(identity);
  }

  // The folder changes first. The other way round, a crash would leave a log that no store is on.
  Result<LogIdentity> take_on_log() {
    const std::uint64_t id = new_log_id();
    TRY(embedded::start_copy(store_, db_, id, std::nullopt));
    // If the log cannot be created, the store can then be served without it as before.
    TRY(kv::guarded<void>([&] {
      embedded::save_replica_state(*db_, store_.folder,
                                   {id, replication::EntryHead::origin_of(id), true});
      return Result<>();
    }));
    return finish_taking_on(id, std::nullopt);
  }

  Result<LogIdentity> finish_taking_on(std::uint64_t id, std::optional<LogIdentity> identity) {
    if (!identity) {
      identity = TRY(log_.create(new_identity(id, std::nullopt)));
      if (identity->id == id) log_info("The store has taken on the log", {{"log", log_.address()}});
    }
    if (identity->id == id) return *std::move(identity);
    TRY(kv::guarded<void>([&] {
      embedded::drop_replica_state(*db_, store_.folder);
      return Result<>();
    }));
    return two_stores();
  }

  Result<LogIdentity> resume(const ReplicaState& state) {
    std::optional<LogIdentity> identity = TRY(keep_trying([this] { return log_.identity(); }));
    const bool is_taking_on = state.was_last && state.last.position == 0;
    if (is_taking_on) identity = TRY(finish_taking_on(state.log_id, identity));
    if (!identity) return not_on_this_log("there is no log at");
    if (identity->id != state.log_id) return not_on_this_log("another store has the log at");
    const replication::LogState log = TRY(keep_trying([this] { return log_.inspect(); }));
    if (log.first > state.last.position + 1) {
      log_warning("the log has been trimmed past this copy, so a peer's takes its place");
      TRY(fetch_copy(*identity));
    }
    return *std::move(identity);
  }

  Result<> fetch_copy(const LogIdentity& identity) {
    return keep_trying([&]() -> Result<> {
      Result<> copied = copy_from_any_peer(identity);
      if (!db_) TRY(open());
      if (copied || stop_.stop_requested()) return copied;
      const replication::LogState log = TRY(log_.inspect());
      if (log.id != identity.id) {
        return Error{ErrorCode::kNotFound,
                     fmt::format("{} now holds the log of another store", log_.address())};
      }
      if (!identity.seed || log.first > 1 || !TRY(embedded::holds_no_store(*db_))) return copied;
      log_info("Starting an empty copy, which replays the log", {{"log", log_.address()}});
      return embedded::start_copy(store_, db_, identity.id, identity.seed);
    });
  }

  // It leaves the database closed if it has found a peer.
  Result<> copy_from_any_peer(const LogIdentity& identity) {
    Error failure{
        ErrorCode::kUnavailable,
        "no other server runs from which to copy the store, and the log alone cannot make "
        "it. Start one; if every disk is gone, empty this folder and use `orderbase restore "
        "--log`"};
    const std::vector<replication::Member> peers = TRY(find_running_peers(log_, stop_));
    for (const replication::Member& peer : peers) {
      db_.reset();
      log_info("Copying the store from another server", {{"server", peer.url}});
      Result<> copied =
          copy_from_member(log_, identity.id, peer, {identity.secret, tls_}, store_, stop_);
      if (copied || copied.error().code == ErrorCode::kDiskFull || stop_.stop_requested())
        return copied;
      failure.message =
          fmt::format("cannot copy the store from {}: {}", peer.url, copied.error().message);
    }
    return failure;
  }

  template <typename Attempt>
  std::invoke_result_t<Attempt> keep_trying(const Attempt& attempt) const {
    for (Retries retries(stop_);;) {
      auto outcome = attempt();
      if (outcome || !retries.pause_after(outcome.error())) return outcome;
    }
  }

  Error two_stores() const {
    return {ErrorCode::kUnavailable,
            fmt::format("{} holds a store, and another store has the log at {}. To join that "
                        "store, empty the folder; to keep this one, name another log",
                        store_.folder.string(), log_.address())};
  }

  Error not_on_this_log(std::string_view cause) const {
    return {ErrorCode::kUnavailable,
            fmt::format("{} is a copy of a store on a log, but {} {}. Name the copy's own log; if "
                        "that is lost, start the copy once with --leave-log in place of --log",
                        store_.folder.string(), cause, log_.address())};
  }

  replication::SharedLog& log_;
  const embedded::Options& store_;
  net::TlsContext::Shared tls_;
  std::stop_token stop_;
  std::shared_ptr<kv::Database> db_;
};

}  // namespace

Result<JoinedCopy> join(replication::SharedLog& log, const embedded::Options& store,
                        const net::TlsContext::Shared& tls, const std::stop_token& stop) {
  return Joining(log, store, tls, stop).run();
}

Result<std::shared_ptr<kv::Database>> open_without_log(const embedded::Options& store,
                                                       bool is_leaving) {
  std::shared_ptr<kv::Database> database = TRY(embedded::open_database(store));
  if (!TRY(replica_state_of(*database))) return database;
  database.reset();
  TRY(embedded::backup::leave_log(store, is_leaving));
  return embedded::open_database(store);
}

Error with_rejoining_advice(Error error) {
  // Emptying would not help a newer format or a full disk, and would harm a folder that is in use.
  const bool is_in_use = error.message.find("in use by another") != std::string::npos;
  if (error.code == ErrorCode::kUnavailable && !is_in_use) {
    error.message +=
        ". This folder is one copy of a store on a log: if it is damaged and another server runs, "
        "empty it, and it joins again";
  }
  return error;
}

}  // namespace orderbase::cluster
