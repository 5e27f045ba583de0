#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "store/mongodb/connection.h"

namespace orderbase::mongodb {

// Remembers the UUIDs of a log's collections. Safe from any thread.
class CollectionIds {
 public:
  // Adds the collection's UUID, so that the command fails if the collection has been dropped.
  void add_to(Bson& command, std::string_view collection, Connection& connection);
  void forget();

 private:
  std::mutex mutex_;
  std::map<std::string, Bson, std::less<>> known_;
};

// The commands of one call to a shared log, for one thread. Methods throw a Failure.
class LogSession {
 public:
  LogSession(Cluster& cluster, CollectionIds& ids) : connection_(cluster), ids_(&ids) {}

  Connection& connection() { return connection_; }

  void create(const char* collection);
  // Runs an update or a deletion, and waits for a majority.
  Bson write(const char* collection, Bson command);
  // Visits up to 16 MB of documents, as a majority has them. It sees all that this session has
  // seen, even on a new primary.
  void find(const char* collection, const Bson& options, const Connection::Visit& visit);
  // The same, but a missing collection counts as empty.
  void find_if_exists(const char* collection, const Bson& options, const Connection::Visit& visit);

 private:
  Bson query_of(const char* collection, const Bson& options) const;
  Bson run_on(const char* collection, Bson command);
  Bson run(const Bson& command);

  Connection connection_;
  CollectionIds* ids_;
  Value time_;  // of the last reply; a timestamp points to no document
};

}  // namespace orderbase::mongodb
