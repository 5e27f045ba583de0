#include "store/mongodb/bootstrap.h"

#include <fmt/core.h>

#include "base/identity.h"
#include "base/log.h"
#include "base/text.h"
#include "orders/order.h"
#include "store/mongodb/chunk_map.h"
#include "store/mongodb/connection.h"
#include "store/mongodb/documents.h"
#include "store/mongodb/zones.h"

namespace orderbase::mongodb {
namespace {

constexpr std::uint64_t kMongodbFormat = 2;
constexpr std::uint64_t kWireVersionOf7 = 21;

struct Record {
  std::uint64_t store_id;
  std::size_t shards;
  bool is_ready;
  std::uint64_t format;
};

class Bootstrap {
 public:
  explicit Bootstrap(Cluster& cluster) : connection_(cluster) {}

  Identity run(const Options& options) {
    const bool is_mongos = check_server(connection_);
    std::optional<Record> record = read_record();
    if (!options.create_if_missing && !(record && record->is_ready))
      throw Failure(
          fmt::format("there is no store in MongoDB at {}", connection_.location().address));
    if (!record) record = begin_creation(options.shards.value_or(sharded::kDefaultShards));
    sharded::check_shard_count(record->shards, options.shards);
    // An existing store needs this too, if it was restored from a dump or began on a replica set.
    if (is_mongos && options.create_if_missing && !find_sharded_rows(connection_))
      shard_rows(*record);
    if (!record->is_ready) finish_creation(*record);
    if (options.create_if_missing && record->format < kMongodbFormat) upgrade(*record);
    return {record->store_id, record->shards, is_mongos};
  }

 private:
  std::optional<Record> read_record() {
    const std::optional<Bson> found = connection_.find_one(kStoreCollection, Bson("_id", "store"));
    if (!found) return std::nullopt;
    const Bson& document = *found;
    if (const std::uint64_t format = document["format"].number(); format > kMongodbFormat) {
      throw Failure({ErrorCode::kUnsupported,
                     fmt::format("the store in MongoDB at {} has format {}, which is newer than "
                                 "this orderbase reads ({}); upgrade orderbase",
                                 connection_.location().address, format, kMongodbFormat)});
    }
    const Record record{document["store"].number(), document["shards"].number(),
                        document["is_ready"].is_true(), document["format"].number()};
    if (record.shards < 1 || record.shards > kSlots)
      throw MalformedBytes("the store's record in MongoDB has no valid number of shards");
    return record;
  }

  Record begin_creation(std::size_t shards) {
    if (!connection_.find_one(kRowsCollection, {})) {
      log_info(fmt::format("Creating a store of {} shards in MongoDB", shards));
      insert_unless_there(kStoreCollection,
                          Bson("_id", "store", "format", kMongodbFormat, "store", random_number(),
                               "shards", shards, "is_ready", false));
    }
    if (const std::optional<Record> record = read_record()) return *record;
    throw Failure(fmt::format(
        "MongoDB at {} has a collection `rows` but no record in `store`; restore that, or name "
        "another database",
        connection_.location().address));
  }

  // The zones are set first, so that MongoDB spreads the empty collection over its shards at once.
  void shard_rows(const Record& record) {
    Zones(connection_, record.store_id, record.shards).reconcile();
    connection_.run(Bson("shardCollection", rows_name(connection_), "key", Bson("_id", 1)),
                    "admin");
  }

  void finish_creation(const Record& record) {
    BsonArray heads;
    for (Shard shard = 0; shard < record.shards; ++shard) {
      const Bson fields =
          std::move(fields_of({}).add(kHeadStoreField, record.store_id, "commits", 0));
      heads.push(Bson("q", Bson("_id", head_id_of(shard)), "u", Bson("$setOnInsert", fields),
                      "upsert", true));
    }
    connection_.update(kRowsCollection, heads);
    connection_.update(kStoreCollection, BsonArray::of(Bson("q", Bson("_id", "store"), "u",
                                                            Bson("$set", Bson("is_ready", true)))));
  }

  // Format 1's rows are valid as they are. The number is raised last, so that the next start
  // finishes an upgrade that was interrupted.
  void upgrade(const Record& record) {
    const Bson rename("$rename", Bson(kHeadStoreFieldInFormat1, kHeadStoreField));
    BsonArray heads;
    for (Shard shard = 0; shard < record.shards; ++shard)
      heads.push(Bson("q", Bson("_id", head_id_of(shard)), "u", rename));
    connection_.update(kRowsCollection, heads);
    const Bson older("_id", "store", "format", Bson("$lt", kMongodbFormat));
    connection_.update(
        kStoreCollection,
        BsonArray::of(Bson("q", older, "u", Bson("$set", Bson("format", kMongodbFormat)))));
  }

  void insert_unless_there(const char* collection, const Bson& fields) {
    connection_.update(collection,
                       BsonArray::of(Bson("q", Bson("_id", fields["_id"]), "u",
                                          Bson("$setOnInsert", fields), "upsert", true)));
  }

  Connection connection_;
};

}  // namespace

bool check_server(Connection& connection) {
  const Bson hello = connection.run(Bson("hello", 1));
  if (hello["maxWireVersion"].number() < kWireVersionOf7)
    throw Failure(fmt::format("MongoDB at {} is older than 7.0", connection.location().address));
  const bool is_mongos = hello["msg"].is_text() && hello["msg"].text() == "isdbgrid";
  if (hello["hosts"].items().size() > 1 &&
      mongoc_uri_get_option_as_bool(connection.location().uri.get(), MONGOC_URI_DIRECTCONNECTION,
                                    false)) {
    throw Failure(fmt::format(
        "MongoDB at {} has several members, so leave out directConnection: it would not follow "
        "the primary",
        connection.location().address));
  }
  for (const Value& member : hello["hosts"].items()) {
    if (!connection.location().is_only_for_loopback || is_local(member.text())) continue;
    throw Failure(fmt::format(
        "MongoDB at {} has the member {}, which is not on loopback; add tls=true to the URL, or "
        "tls=false to send the orders in clear",
        connection.location().address, as_utf8(member.text())));
  }
  if (is_mongos || hello["setName"].exists()) return is_mongos;
  throw Failure(fmt::format(
      "MongoDB at {} is a standalone server, which has no transactions. Give the address of "
      "mongos or of a replica set; one mongod becomes a set with --replSet and rs.initiate()",
      connection.location().address));
}

Identity identify_store(Cluster& cluster, const Options& options) {
  return sharded::with_retries([&] { return Bootstrap(cluster).run(options); });
}

}  // namespace orderbase::mongodb
