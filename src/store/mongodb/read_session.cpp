// A majority read can miss acknowledged writes just after an election, and mongos can choose too
// old a snapshot. So a read first asks the primary for the shard's head, which every commit writes.
// It then reads a snapshot at the time of that answer, which waits for a majority.

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/threads.h"
#include "store/mongodb/sessions.h"

namespace orderbase::mongodb {
namespace {

using sharded::Lookup;
using sharded::Query;
using sharded::Rows;
using sharded::Scan;

constexpr int kReadTimeoutMs = 10'000;
constexpr std::size_t kScansPerCommand = 200;

Bson any_of(const BsonArray& ids) {
  return {"_id", Bson("$in", ids)};
}

Bson options_at(const Bson* snapshot) {
  Bson options;
  if (snapshot != nullptr) options.add("readConcern", *snapshot, "maxTimeMS", kReadTimeoutMs);
  return options;
}

// Reads a few documents as the primary has them now. A failover may still roll them back.
class LocalRead {
 public:
  LocalRead(Connection& connection, const BsonArray& ids)
      : reply_(connection.run(Bson("find", kRowsCollection, "filter", any_of(ids), "batchSize",
                                   kWholeBatch, "singleBatch", true, "readConcern",
                                   Bson("level", "local"), "maxTimeMS", kReadTimeoutMs))) {
    for (const Value& document : reply_["cursor"]["firstBatch"].items())
      documents_.emplace(document["_id"].text(), document);
  }

  Value operator[](const std::string& id) const {
    const auto found = documents_.find(id);
    return found == documents_.end() ? Value() : found->second;
  }

  Bson snapshot() const { return {"level", "snapshot", "atClusterTime", reply_["operationTime"]}; }

 private:
  Bson reply_;
  std::map<std::string_view, Value> documents_;
};

// If the head has fewer commits than were known before the read, it came from a deposed primary, or
// the store was restored. A linearizable read tells which, because only the true primary answers
// it. In both cases the caller must retry.
void check_not_behind(SessionContext& context, Connection& connection, Shard shard,
                      std::uint64_t seen, std::uint64_t known) {
  if (seen >= known) return;
  const Bson linearizable("level", "linearizable");
  connection.find(kRowsCollection, Bson("_id", head_id_of(shard)), options_at(&linearizable),
                  [&](const Value& head) {
                    context.durable_commits[shard].compare_exchange_strong(
                        known, context.head_in(head, shard).commits);
                  });
  throw Failure("MongoDB has answered from an old state; try again",
                sharded::FailureKind::kTransient);
}

// Whether all queries scan one table from the start of a prefix, with prefixes of equal length.
bool are_like_prefix_scans(std::span<const Query> queries) {
  const auto* first = std::get_if<Scan>(&queries.front());
  return first != nullptr && std::ranges::all_of(queries, [first](const Query& query) {
           const auto* scan = std::get_if<Scan>(&query);
           return scan != nullptr && scan->table == first->table && !scan->is_descending &&
                  scan->range.prefix.size() == first->range.prefix.size() &&
                  scan->range.from.key.empty() && scan->range.to.key.empty() &&
                  scan->max_text_bytes == sharded::kWholeTexts;
         });
}

class ReadSession final : public sharded::Session {
 public:
  ReadSession(SessionContext& context, Shard shard, sharded::ReadMode mode)
      : context_(&context), connection_(context.cluster), shard_(shard), mode_(mode) {}

  std::vector<Rows> read_all(std::span<const Query> queries) override {
    std::vector<Rows> results;
    while (!queries.empty()) {
      const std::span<const Query> part = queries.first(std::min(queries.size(), kScansPerCommand));
      queries = queries.subspan(part.size());
      if (part.size() > 1 && are_like_prefix_scans(part) && read_together(part, results)) continue;
      for (const Query& query : part) results.push_back(read_one(query));
    }
    return results;
  }

  Timestamp now() override { return connection_.now(); }

 private:
  // Runs the scans as one command, because a command costs far more than a row. Returns false if
  // the shared limit was reached, since one prefix may then have displaced another's rows.
  bool read_together(std::span<const Query> scans, std::vector<Rows>& results) {
    if (!snapshot_) begin(nullptr);
    const Scan& first = std::get<Scan>(scans.front());
    BsonArray filters;
    std::size_t limit = 1;
    for (const Query& query : scans) {
      const Scan& scan = std::get<Scan>(query);
      filters.push(filter_of(shard_, *scan.table, scan.range));
      limit += scan.limit;
    }
    Bson options = options_at(&*snapshot_);
    options.add("sort", Bson("_id", 1), "limit", limit);
    std::map<sharded::Key, Rows> by_prefix;
    std::size_t count = 0;
    connection_.find(kRowsCollection, Bson("$or", filters), options, [&](const Value& document) {
      sharded::Row row = row_in(document, *first.table, /*has_whole_texts=*/true);
      Rows& rows = by_prefix[{row.begin(), row.begin() + std::ssize(first.range.prefix)}];
      rows.push_back(std::move(row));
      ++count;
    });
    if (count == limit) return false;
    for (const Query& query : scans) {
      const Scan& scan = std::get<Scan>(query);
      Rows& rows = results.emplace_back(by_prefix[scan.range.prefix]);
      rows.resize(std::min(rows.size(), scan.limit));
    }
    return true;
  }

  Rows read_one(const Query& query) {
    const auto* lookup = std::get_if<Lookup>(&query);
    if (lookup != nullptr && lookup->keys.empty()) return {};
    if (!snapshot_) {
      if (std::optional<Rows> rows = begin(lookup)) return *std::move(rows);
    }
    return run_query(connection_, shard_, query, &*snapshot_);
  }

  // Chooses the snapshot. A lookup of one row is sent along with the head, which sorts after it and
  // so is read after it. That row is returned if the head shows only commits that are known to be
  // durable.
  std::optional<Rows> begin(const Lookup* lookup) {
    const bool brings_row = mode_ == sharded::ReadMode::kLatest && lookup != nullptr &&
                            lookup->keys.size() == 1 &&
                            lookup->max_text_bytes == sharded::kWholeTexts;
    const std::string head_id = head_id_of(shard_);
    const std::string row_id =
        brings_row ? id_of(shard_, *lookup->table, lookup->keys[0]) : head_id;
    const std::uint64_t known = context_->durable_commits[shard_];
    const LocalRead local(connection_, BsonArray::of(row_id, head_id));
    const StoredHead head = context_->head_in(local[head_id], shard_);
    check_not_behind(*context_, connection_, shard_, head.commits, known);
    snapshot_ = local.snapshot();
    if (!brings_row || head.commits != known) return std::nullopt;
    const Value row = local[row_id];
    return row.exists() ? Rows{row_in(row, *lookup->table, /*has_whole_texts=*/true)} : Rows();
  }

  SessionContext* context_;
  Connection connection_;
  Shard shard_;
  sharded::ReadMode mode_;
  std::optional<Bson> snapshot_;
};

}  // namespace

StoredHead SessionContext::head_in(const Value& document, Shard shard) const {
  const std::optional<StoredHead> head = StoredHead::of(document);
  if (head && head->store_id == store.store_id) return *head;
  throw Failure(fmt::format("MongoDB at {} no longer holds shard {} of this store",
                            cluster.location().address, shard));
}

Rows run_query(Connection& connection, Shard shard, const Query& query, const Bson* snapshot) {
  Rows rows;
  const auto* lookup = std::get_if<Lookup>(&query);
  const bool cuts_texts = lookup != nullptr && lookup->cuts_texts;
  const auto find = [&](const auto& asked, const Bson& filter, Bson options) {
    const bool has_whole_texts = asked.max_text_bytes == sharded::kWholeTexts;
    if (!has_whole_texts)
      options.add("projection", projection_of(*asked.table, asked.max_text_bytes, cuts_texts));
    connection.find(kRowsCollection, filter, options, [&](const Value& document) {
      rows.push_back(row_in(document, *asked.table, has_whole_texts));
    });
  };
  if (const auto* scan = std::get_if<Scan>(&query)) {
    Bson options = options_at(snapshot);
    options.add("sort", Bson("_id", scan->is_descending ? -1 : 1), "limit", scan->limit);
    if (scan->limit > 0)
      find(*scan, filter_of(shard, *scan->table, scan->range), std::move(options));
    return rows;
  }
  Parts ids([&](const BsonArray& part) { find(*lookup, any_of(part), options_at(snapshot)); });
  for (const sharded::Key& key : lookup->keys) ids.push(id_of(shard, *lookup->table, key));
  ids.finish();
  return rows;
}

std::unique_ptr<sharded::Session> begin_reading(SessionContext& context, Shard shard,
                                                sharded::ReadMode mode) {
  return std::make_unique<ReadSession>(context, shard, mode);
}

std::vector<sharded::ShardHead> read_heads(SessionContext& context,
                                           const std::vector<Shard>& shards) {
  if (shards.empty()) return {};
  Connection connection(context.cluster);
  BsonArray ids;
  for (const Shard shard : shards) ids.push(head_id_of(shard));
  const std::vector<std::uint64_t> known(context.durable_commits.begin(),
                                         context.durable_commits.end());
  const LocalRead local(connection, ids);

  std::vector<sharded::ShardHead> heads;
  std::map<std::string, Shard, std::less<>> unsure;
  BsonArray unsure_ids;
  for (const Shard shard : shards) {
    const std::string id = head_id_of(shard);
    const StoredHead stored = context.head_in(local[id], shard);
    check_not_behind(context, connection, shard, stored.commits, known[shard]);
    if (stored.commits == known[shard]) {
      heads.push_back({shard, stored.head});
    } else {
      unsure.emplace(id, shard);
      unsure_ids.push(id);
    }
  }
  if (unsure.empty()) return heads;
  const Bson snapshot = local.snapshot();
  connection.find(kRowsCollection, any_of(unsure_ids), options_at(&snapshot),
                  [&](const Value& head) {
                    const Shard shard = unsure.at(std::string(head["_id"].text()));
                    const StoredHead stored = context.head_in(head, shard);
                    raise_to(context.durable_commits[shard], stored.commits);
                    heads.push_back({shard, stored.head});
                  });
  return heads;
}

}  // namespace orderbase::mongodb
