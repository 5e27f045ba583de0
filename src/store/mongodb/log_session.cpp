#include "store/mongodb/log_session.h"

#include <utility>

#include <fmt/core.h>

namespace orderbase::mongodb {
namespace {

// This is shorter than the socket's timeout, so that the error names the cause.
constexpr int kLogMajorityTimeoutMs = 4'000;
constexpr std::uint64_t kNamespaceExists = 48;
constexpr std::uint64_t kCollectionUuidMismatch = 361;

Failure dropped(std::string_view collection, const Connection& connection) {
  return Failure(fmt::format("the log's collection {} in MongoDB at {} has been dropped",
                             collection, connection.location().address));
}

void visit_batch(const Bson& reply, const Connection::Visit& visit) {
  for (const Value& document : reply["cursor"]["firstBatch"].items()) visit(document);
}

}  // namespace

void CollectionIds::add_to(Bson& command, std::string_view collection, Connection& connection) {
  std::unique_lock lock(mutex_);
  auto known = known_.find(collection);
  if (known == known_.end()) {
    lock.unlock();
    const Bson reply =
        connection.run(Bson("listCollections", 1, "filter", Bson("name", collection)));
    const Value uuid = reply["cursor"]["firstBatch"]["0"]["info"]["uuid"];
    if (!uuid.exists()) throw dropped(collection, connection);
    lock.lock();
    known = known_.try_emplace(std::string(collection), Bson("uuid", uuid)).first;
  }
  command.add("collectionUUID", known->second["uuid"]);
}

void CollectionIds::forget() {
  const std::scoped_lock lock(mutex_);
  known_.clear();
}

void LogSession::create(const char* collection) {
  ids_->forget();
  try {
    run(Bson("create", collection, "writeConcern", majority(kLogMajorityTimeoutMs)));
  } catch (const Failure&) {
    if (connection_.error_code() != kNamespaceExists) throw;
  }
}

Bson LogSession::write(const char* collection, Bson command) {
  command.add("writeConcern", majority(kLogMajorityTimeoutMs));
  return run_on(collection, std::move(command));
}

void LogSession::find(const char* collection, const Bson& options, const Connection::Visit& visit) {
  visit_batch(run_on(collection, query_of(collection, options)), visit);
}

void LogSession::find_if_exists(const char* collection, const Bson& options,
                                const Connection::Visit& visit) {
  visit_batch(run(query_of(collection, options)), visit);
}

Bson LogSession::query_of(const char* collection, const Bson& options) const {
  Bson concern("level", "majority");
  if (time_.exists()) concern.add("afterClusterTime", time_);
  Bson query("find", collection, "singleBatch", true, "batchSize", kWholeBatch, "readConcern",
             concern, "maxTimeMS", kLogMajorityTimeoutMs);
  bson_concat(query.raw(), options.raw());
  return query;
}

Bson LogSession::run_on(const char* collection, Bson command) try {
  ids_->add_to(command, collection, connection_);
  return run(command);
} catch (const Failure&) {
  if (connection_.error_code() != kCollectionUuidMismatch) throw;
  ids_->forget();
  throw dropped(collection, connection_);
}

Bson LogSession::run(const Bson& command) {
  Bson reply = connection_.run(command);
  time_ = reply["operationTime"];
  return reply;
}

}  // namespace orderbase::mongodb
