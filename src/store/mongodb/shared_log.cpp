// The collections of a shared log. store/database_log/README.md explains an append.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

#include "store/database_log/log_tables.h"
#include "store/mongodb/bootstrap.h"
#include "store/mongodb/log_session.h"
#include "store/mongodb/open.h"

namespace orderbase::mongodb {
namespace {

using database_log::EntryRow;
using database_log::LogRecord;

constexpr const char* kLogIdentity = "log_identity";
constexpr const char* kLogEntries = "log_entries";
constexpr const char* kLogParts = "log_parts";
constexpr const char* kLogMembers = "log_members";

// A call that waits long for a dead primary delays the first call to the next one.
constexpr Timeouts kLogTimeouts{.selection_ms = 3'000, .socket_ms = 5'000, .heartbeat_ms = 2'000};
constexpr std::uint64_t kImmutableField = 66;

template <typename Id>
Bson insert_if_new(const Id& id, const Bson& fields) {
  return {"q", Bson("_id", id), "u", Bson("$setOnInsert", fields), "upsert", true};
}

// This changes nothing if a document matches. Otherwise it fails with kImmutableField, which ends
// an ordered command.
Bson fail_unless_found(const Bson& filter) {
  return {"q", filter, "u", Bson("$setOnInsert", Bson("_id", -1)), "upsert", true};
}

Bson deletion_of(const char* collection, const Bson& filter) {
  return {"delete", collection, "deletes", BsonArray::of(Bson("q", filter, "limit", 0))};
}

// Ids that are documents sort field by field, and a prefix sorts first.
Bson part_id(const EntryRow& row, std::size_t part) {
  return {"position", row.position, "revision", row.revision,
          "checksum", row.checksum, "part",     part};
}

Bson other_parts_than(const EntryRow& row) {
  const Bson range("$gte", Bson("position", row.position), "$lt",
                   Bson("position", row.position, "revision", row.revision + 1));
  return {"_id", range, "$nor",
          BsonArray::of(Bson("_id.revision", row.revision, "_id.checksum", row.checksum))};
}

Bson changing_fields_of(const EntryRow& row) {
  return {"revision", row.revision, "checksum", row.checksum,
          "bytes",    row.bytes,    "is_split", row.is_split};
}

// MongoDB compares the numbers as signed, so the highest ones are negative there.
Bson at_most_unsigned(std::uint64_t number) {
  if (number <= INT64_MAX) return {"$gte", 0, "$lte", number};
  return {"$not", Bson("$gt", number, "$lt", 0)};
}

class MongodbLogTables final : public database_log::LogTables {
 public:
  explicit MongodbLogTables(LogSession session) : session_(std::move(session)) {}

  std::optional<LogRecord> record() override {
    std::optional<LogRecord> found;
    session_.find_if_exists(
        kLogIdentity, Bson("filter", Bson("_id", "log")), [&](const Value& log) {
          database_log::check_log_format(log["format"].number(),
                                         session_.connection().location().address);
          found = LogRecord{
              {.id = log["log_id"].number(), .secret = std::string(log["secret"].bytes())},
              log["first"].number()};
          if (log["seed"].exists()) found->identity.seed = log["seed"].number();
        });
    return found;
  }

  void create_tables() override {
    for (const char* collection : {kLogEntries, kLogParts, kLogMembers, kLogIdentity})
      session_.create(collection);
    update(kLogEntries, insert_if_new(0, Bson("deleted_through", 0)));
  }

  void insert_record(const replication::LogIdentity& identity) override {
    Bson fields("format", replication::kLogFormat, "log_id", identity.id, "secret",
                binary(identity.secret), "first", 1);
    if (identity.seed) fields.add("seed", *identity.seed);
    update(kLogIdentity, insert_if_new("log", fields));
  }

  void raise_first(std::uint64_t first) override {
    update(kLogIdentity, Bson("q", Bson("_id", "log"), "u", Bson("$max", Bson("first", first))));
  }

  // A read shows only what a majority has.
  void await_durable() override {}

  std::size_t max_row_bytes() const override { return database_log::kMaxRowBytes; }

  bool insert(const EntryRow& row, std::string_view changes, std::uint64_t previous) override {
    Bson predecessor("_id", row.position - 1);
    if (row.position > 1) {
      predecessor.add("tag", previous);
    } else if (const std::optional<LogRecord> log = record();
               !log || log->identity.id != previous || log->first != 1) {
      return false;
    }
    Bson fields = changing_fields_of(row);
    fields.add("tag", row.tag, "head", binary(row.head), "changes", binary(changes));
    const Bson never_deleted("_id", 0, "deleted_through", Bson("$lt", row.position));
    try {
      const Bson reply =
          update(kLogEntries, fail_unless_found(predecessor), insert_if_new(row.position, fields),
                 fail_unless_found(never_deleted));
      return reply["upserted"].exists();
    } catch (const Failure&) {
      if (session_.connection().error_code() != kImmutableField) throw;
      return false;
    }
  }

  bool replace(const EntryRow& before, const EntryRow& after, std::string_view changes) override {
    Bson fields = changing_fields_of(after);
    fields.add("changes", binary(changes));
    const Bson change(
        "q", Bson("_id", before.position, "revision", before.revision, "checksum", before.checksum),
        "u", Bson("$set", fields));
    if (!after.is_split) return update(kLogEntries, change)["n"].number() > 0;
    return sharded::with_retries([&] {
      Connection& connection = session_.connection();
      connection.abort();  // the last try
      connection.begin();
      const bool is_replaced = connection.update(kLogEntries, BsonArray::of(change)) > 0;
      if (is_replaced) connection.run(deletion_of(kLogParts, other_parts_than(after)));
      connection.commit(std::chrono::seconds(0));
      return is_replaced;
    });
  }

  std::vector<EntryRow> list(std::uint64_t from, std::size_t limit) override {
    return find_heads(from, /*direction=*/1, limit);
  }

  std::vector<EntryRow> fetch(std::uint64_t from, std::uint64_t through) override {
    return find_entries(
        Bson("filter", Bson("_id", Bson("$gte", from, "$lte", through)), "sort", Bson("_id", 1)));
  }

  std::optional<EntryRow> last() override {
    std::vector<EntryRow> rows = find_heads(1, /*direction=*/-1, 1);
    return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
  }

  void delete_entries(std::uint64_t from, std::uint64_t through) override {
    update(kLogEntries,
           Bson("q", Bson("_id", 0), "u", Bson("$max", Bson("deleted_through", through))));
    erase(kLogParts, Bson("_id", Bson("$lt", Bson("position", through + 1))));
    erase(kLogEntries, Bson("_id", Bson("$gte", from, "$lte", through)));
  }

  void write_parts(const EntryRow& row, std::size_t first,
                   std::span<const std::string_view> parts) override {
    BsonArray inserts;
    for (std::size_t i = 0; i < parts.size(); ++i)
      inserts.push(insert_if_new(part_id(row, first + i), Bson("changes", binary(parts[i]))));
    session_.write(kLogParts, Bson("update", kLogParts, "updates", inserts));
  }

  std::string read_parts(const EntryRow& row, std::size_t first) override {
    const Bson range("$gte", part_id(row, first), "$lt",
                     part_id(row, first + database_log::kPartsAtOnce));
    std::string changes;
    session_.find(kLogParts, Bson("filter", Bson("_id", range), "sort", Bson("_id", 1)),
                  [&changes](const Value& part) { changes += part["changes"].bytes(); });
    return changes;
  }

  void delete_other_parts(const EntryRow& row) override { erase(kLogParts, other_parts_than(row)); }

  void write_member(const replication::Member& member) override {
    const Bson fields("beat", member.beat, "url", member.url, "position", member.position, "lag_ms",
                      member.lag_ms, "epoch", member.epoch, "claims_lead", member.claims_lead,
                      "is_ready", member.is_ready);
    update(kLogMembers, insert_if_new(member.id, fields),
           Bson("q", Bson("_id", member.id, "beat", at_most_unsigned(member.beat)), "u", fields));
  }

  std::vector<replication::Member> members() override {
    std::vector<replication::Member> all;
    session_.find(kLogMembers, Bson(), [&all](const Value& one) {
      all.push_back({one["_id"].number(), one["beat"].number(), std::string(one["url"].text()),
                     one["position"].number(), one["lag_ms"].number(), one["epoch"].number(),
                     one["claims_lead"].is_true(), one["is_ready"].is_true()});
    });
    std::ranges::sort(all, {}, &replication::Member::id);
    return all;
  }

  void delete_member(std::uint64_t id, std::uint64_t beat) override {
    erase(kLogMembers, Bson("_id", id, "beat", at_most_unsigned(beat)));
  }

 private:
  template <typename... Updates>
  Bson update(const char* collection, const Updates&... updates) {
    return session_.write(collection,
                          Bson("update", collection, "updates", BsonArray::of(updates...)));
  }

  void erase(const char* collection, const Bson& filter) {
    session_.write(collection, deletion_of(collection, filter));
  }

  std::vector<EntryRow> find_heads(std::uint64_t from, int direction, std::size_t limit) {
    return find_entries(Bson("filter", Bson("_id", Bson("$gte", from)), "sort",
                             Bson("_id", direction), "limit", limit, "projection",
                             Bson("changes", 0)));
  }

  std::vector<EntryRow> find_entries(const Bson& options) {
    std::vector<EntryRow> all;
    session_.find(kLogEntries, options, [&all](const Value& row) {
      all.push_back({row["_id"].number(), row["tag"].number(), row["revision"].number(),
                     row["checksum"].number(), row["bytes"].number(), row["is_split"].is_true(),
                     std::string(row["head"].bytes())});
      if (const Value changes = row["changes"]; changes.exists())
        all.back().changes = changes.bytes();
    });
    return all;
  }

  LogSession session_;
};

class MongodbLogDatabase final : public database_log::LogDatabase {
 public:
  explicit MongodbLogDatabase(Location location) : cluster_(std::move(location)) {}

  std::string address() const override { return cluster_.location().address; }

  std::unique_ptr<database_log::LogTables> connect() override {
    LogSession session(cluster_, ids_);
    if (!is_server_checked_) check_server(session.connection());
    is_server_checked_ = true;
    return std::make_unique<MongodbLogTables>(std::move(session));
  }

 private:
  Cluster cluster_;
  CollectionIds ids_;
  std::atomic<bool> is_server_checked_ = false;
};

}  // namespace

Result<std::unique_ptr<replication::SharedLog>> open_shared_log(std::string_view url,
                                                                std::string_view param) {
  Location location = TRY(Location::parse(std::string(url), param, kLogTimeouts));
  return sharded::guarded<std::unique_ptr<replication::SharedLog>>([&] {
    return database_log::shared_log_in(std::make_unique<MongodbLogDatabase>(std::move(location)));
  });
}

}  // namespace orderbase::mongodb
