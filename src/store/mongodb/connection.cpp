#include "store/mongodb/connection.h"

#include <algorithm>
#include <array>
#include <limits>
#include <thread>

#include <fmt/core.h>

#include "base/text.h"

namespace orderbase::mongodb {
namespace {

using namespace std::chrono_literals;
using sharded::FailureKind;

// The errors that an election, a restart, a moving chunk or a killed session causes.
constexpr auto kTransientCodes = std::to_array<std::uint64_t>({
    6,      // HostUnreachable
    7,      // HostNotFound
    24,     // LockTimeout
    43,     // CursorNotFound
    46,     // LockBusy
    50,     // MaxTimeMSExpired
    89,     // NetworkTimeout
    91,     // ShutdownInProgress
    112,    // WriteConflict
    117,    // ConflictingOperationInProgress
    133,    // FailedToSatisfyReadPreference
    134,    // ReadConcernMajorityNotAvailableYet
    175,    // QueryPlanKilled
    178,    // RangeOverlapConflict, while two processes set zones
    189,    // PrimarySteppedDown
    237,    // CursorKilled
    239,    // SnapshotTooOld
    246,    // SnapshotUnavailable
    250,    // StaleChunkHistory
    251,    // NoSuchTransaction
    262,    // ExceededTimeLimit
    272,    // MigrationConflict
    9001,   // SocketException
    10107,  // NotWritablePrimary
    11600,  // InterruptedAtShutdown
    11601,  // Interrupted
    11602,  // InterruptedDueToReplStateChange
    13388,  // StaleConfig
    13435,  // NotPrimaryNoSecondaryOk
    13436,  // NotPrimaryOrSecondary
});

// The driver fills in the reply even on failure, so it must always be destroyed.
struct Reply {
  Reply() = default;
  Reply(const Reply&) = delete;
  Reply& operator=(const Reply&) = delete;
  ~Reply() { bson_destroy(&document); }

  bson_t document = BSON_INITIALIZER;
};

template <auto kDestroy, typename T>
auto owned(T* object) {
  return std::unique_ptr<T, decltype(kDestroy)>(object, kDestroy);
}

auto transaction_options() {
  const auto snapshot = owned<mongoc_read_concern_destroy>(mongoc_read_concern_new());
  mongoc_read_concern_set_level(snapshot.get(), MONGOC_READ_CONCERN_LEVEL_SNAPSHOT);
  const auto durable = owned<mongoc_write_concern_destroy>(mongoc_write_concern_new());
  mongoc_write_concern_set_wmajority(durable.get(), kMajorityTimeoutMs);
  mongoc_write_concern_set_journal(durable.get(), true);
  auto options = owned<mongoc_transaction_opts_destroy>(mongoc_transaction_opts_new());
  mongoc_transaction_opts_set_read_concern(options.get(), snapshot.get());
  mongoc_transaction_opts_set_write_concern(options.get(), durable.get());
  return options;
}

}  // namespace

Cluster::Cluster(Location location)
    : location_(std::move(location)), pool_(nullptr, mongoc_client_pool_destroy) {
  bson_error_t error;
  pool_.reset(mongoc_client_pool_new_with_error(location_.uri.get(), &error));
  if (!pool_) throw Failure(fmt::format("MongoDB at {}: {}", location_.address, error.message));
  mongoc_client_pool_set_error_api(pool_.get(), MONGOC_ERROR_API_VERSION_2);
  // The pool has no limit, because the callers' threads are bounded already, and a thread that
  // holds one client may need a second.
  mongoc_client_pool_max_size(pool_.get(), std::numeric_limits<std::uint32_t>::max());
}

Cluster::Client Cluster::borrow() {
  return {mongoc_client_pool_pop(pool_.get()), {pool_.get()}};
}

Bson majority(int timeout_ms) {
  return {"w", "majority", "j", true, "wtimeout", timeout_ms};
}

Bson Connection::run(const Bson& command, const char* database) {
  return send(command, database, Bson());
}

// Sends the commands itself, because the driver's cursor would drop `atClusterTime` from the read
// concern.
void Connection::find(const char* collection, const Bson& filter, const Bson& options,
                      const Visit& visit, const char* database) {
  Bson command("find", collection, "filter", filter, "batchSize", kWholeBatch);
  bson_concat(command.raw(), options.raw());
  throw_if_down();
  // getMore must go to the server that opened the cursor. A transaction is pinned to one already.
  const std::uint32_t server = is_in_transaction() ? 0 : select_server();
  for (const char* batch = "firstBatch";; batch = "nextBatch") {
    const Bson reply = send(command, database, server == 0 ? Bson() : Bson("serverId", server));
    for (const Value& document : reply["cursor"][batch].items()) visit(document);
    if (reply["cursor"]["id"].number() == 0) return;
    command = Bson("getMore", reply["cursor"]["id"], "collection", collection);
  }
}

std::optional<Bson> Connection::find_one(const char* collection, const Bson& filter,
                                         const char* database) {
  std::optional<Bson> found;
  find(
      collection, filter, Bson("limit", 1),
      [&found](const Value& document) { found.emplace(document); }, database);
  return found;
}

std::uint64_t Connection::update(const char* collection, const BsonArray& updates) {
  Bson command("update", collection, "updates", updates);
  if (!is_in_transaction()) command.add("writeConcern", majority());
  return run(command)["n"].number();
}

Timestamp Connection::now() {
  return static_cast<Timestamp>(run(Bson("hello", 1))["localTime"].number());
}

Value Connection::session_id() {
  if (!session_) {
    throw_if_down();
    const auto options = owned<mongoc_session_opts_destroy>(mongoc_session_opts_new());
    // Causal consistency is not needed, because the lock on a shard's head orders its transactions.
    mongoc_session_opts_set_causal_consistency(options.get(), false);
    bson_error_t error;
    session_.reset(mongoc_client_start_session(client_.get(), options.get(), &error));
    if (!session_) throw failure_of(error, *Bson().raw());
  }
  return Value(*mongoc_client_session_get_lsid(session_.get()));
}

void Connection::begin() {
  has_failed_commit_ = false;
  session_id();
  bson_error_t error;
  if (!mongoc_client_session_start_transaction(session_.get(), transaction_options().get(), &error))
    throw failure_of(error, *Bson().raw());
}

// This follows the drivers' specification. The commit is sent again while its result is unknown,
// and the transaction may be run again only after a TransientTransactionError.
void Connection::commit(std::chrono::seconds retry_time) {
  const SteadyClock::time_point deadline = SteadyClock::now() + retry_time;
  while (true) {
    Reply reply;
    bson_error_t error;
    if (mongoc_client_session_commit_transaction(session_.get(), &reply.document, &error)) return;
    const Failure failure = failure_of(error, reply.document);
    const bool is_unknown =
        mongoc_error_has_label(&reply.document, "UnknownTransactionCommitResult");
    if (!is_unknown && mongoc_error_has_label(&reply.document, "TransientTransactionError")) {
      has_failed_commit_ = true;
      throw Failure(failure.error(), FailureKind::kTransient);
    }
    if (!(is_unknown || failure.is_transient()) || SteadyClock::now() > deadline) {
      has_lost_contact_ = true;
      throw Failure({ErrorCode::kOutcomeUnknown,
                     std::string(failure.what()) + "; the write may have been stored"});
    }
    std::this_thread::sleep_for(50ms);
  }
}

void Connection::abort() {
  if (is_in_transaction()) mongoc_client_session_abort_transaction(session_.get(), nullptr);
}

bool Connection::is_in_transaction() const {
  return session_ && mongoc_client_session_in_transaction(session_.get());
}

void Connection::throw_if_down() {
  cluster_->breaker().check([this] { select_server(); });
}

std::uint32_t Connection::select_server() {
  bson_error_t error;
  const auto primary = owned<mongoc_server_description_destroy>(
      mongoc_client_select_server(client_.get(), /*for_writes=*/true, nullptr, &error));
  if (!primary) throw failure_of(error, *Bson().raw());
  return mongoc_server_description_id(primary.get());
}

Bson Connection::send(const Bson& command, const char* database, Bson options) {
  error_code_ = 0;
  throw_if_down();
  session_id();  // a cursor belongs to a session too
  mongoc_client_session_append(session_.get(), options.raw(), nullptr);
  if (database == nullptr) database = cluster_->location().database.c_str();
  Reply reply;
  bson_error_t error;
  if (!mongoc_client_command_with_opts(client_.get(), database, command.raw(), nullptr,
                                       options.raw(), &reply.document, &error))
    throw failure_of(error, reply.document);
  const Value answer(reply.document);
  for (const Value& problem : {answer["writeErrors"]["0"], answer["writeConcernError"]}) {
    if (problem.exists())
      throw server_error(problem["code"].number(), problem["errmsg"].text(), false);
  }
  return Bson(reply.document);
}

Failure Connection::failure_of(const bson_error_t& error, const bson_t& reply) {
  if (error.domain == MONGOC_ERROR_SERVER || error.domain == MONGOC_ERROR_WRITE_CONCERN)
    return server_error(error.code, error.message,
                        mongoc_error_has_label(&reply, "TransientTransactionError"));
  has_lost_contact_ = true;
  const bool is_down = error.domain == MONGOC_ERROR_SERVER_SELECTION;
  Failure failure(
      fmt::format("MongoDB at {} {}: {}", cluster_->location().address,
                  is_down ? "has no primary that answers" : "cannot be used",
                  as_utf8(error.message)),
      error.domain == MONGOC_ERROR_STREAM ? FailureKind::kTransient : FailureKind::kPermanent);
  if (is_down) cluster_->breaker().trip(failure.error());
  return failure;
}

Failure Connection::server_error(std::uint64_t code, std::string_view message,
                                 bool has_transient_label) {
  error_code_ = code;
  const bool is_transient = has_transient_label || std::ranges::count(kTransientCodes, code) > 0;
  return Failure(fmt::format("MongoDB at {} answered with error {}: {}",
                             cluster_->location().address, code, as_utf8(message)),
                 is_transient ? FailureKind::kTransient : FailureKind::kPermanent);
}

}  // namespace orderbase::mongodb
