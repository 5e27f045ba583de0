#include <algorithm>
#include <map>
#include <thread>

#include "base/identity.h"
#include "base/threads.h"
#include "store/mongodb/sessions.h"

namespace orderbase::mongodb {
namespace {

using sharded::Table;

// Buffers its writes until a query or the commit needs them, and then sends one deletion and one
// insertion. Upserts would cost several times as much, because MongoDB plans each one separately.
class WriteTransaction final : public sharded::Transaction {
 public:
  WriteTransaction(SessionContext& context, Shard shard) : context_(&context), shard_(shard) {}

  std::vector<sharded::Rows> read_all(std::span<const sharded::Query> queries) override {
    std::vector<sharded::Rows> results;
    for (const sharded::Query& query : queries) {
      if (writes_.contains(std::visit([](const auto& one) { return one.table; }, query))) flush();
      results.push_back(run_query(locked(), shard_, query, nullptr));
    }
    ++reads_;
    return results;
  }

  Timestamp now() override {
    locked();
    return locked_at_;
  }

  sharded::Head& head() override {
    if (!is_committed_) locked();
    return head_;
  }

  void insert(const Table& table, sharded::Row row) override {
    store(table, row, /*may_replace=*/false);
  }

  void put(const Table& table, sharded::Row row) override {
    store(table, row, /*may_replace=*/true);
  }

  void erase(const Table& table, sharded::Key key) override {
    Write& write = writes_[&table][id_of(shard_, table, key)];
    write.erases = true;
    if (write.reads_before < reads_) write.document.reset();
  }

  void commit() override {
    flush();
    if (head_ != found_.head) {
      const Bson update("q", Bson("_id", head_id_of(shard_)), "u", Bson("$set", fields_of(head_)));
      locked().update(kRowsCollection, BsonArray::of(update));
    }
    locked().commit();
    raise_to(context_->durable_commits[shard_], found_.commits);
    is_committed_ = true;
    shard_lock_.reset();
  }

 private:
  struct Write {
    bool erases = false;  // the old document is deleted before any insertion
    std::optional<Bson> document;
    std::size_t reads_before = 0;
  };

  // Writing the head acts as the lock. It makes any concurrent transaction on the shard fail, and
  // makes this one fail if its snapshot has missed a commit.
  Bson lock_head(Connection& connection) const {
    using namespace std::chrono_literals;
    const Bson change("$inc", Bson("commits", 1), "$currentDate", Bson("locked_at", true));
    const Bson command("findAndModify", kRowsCollection, "query", Bson("_id", head_id_of(shard_)),
                       "update", change, "new", true);
    for (const SteadyClock::time_point start = SteadyClock::now();;) {
      try {
        connection.begin();
        return connection.run(command);
      } catch (const Failure& failure) {
        if (!failure.is_transient() || connection.has_lost_contact() ||
            SteadyClock::now() - start > 1s)
          throw;
      }
      connection.abort();
      std::this_thread::sleep_for(1ms * (random_number() % 15));
    }
  }

  Connection& locked() {
    if (shard_lock_) return shard_lock_->connection();
    Connection& connection = shard_lock_.emplace(context_->writers, shard_).connection();
    const Bson reply = lock_head(connection);
    found_ = context_->head_in(reply["value"], shard_);
    head_ = found_.head;
    locked_at_ = static_cast<Timestamp>(reply["value"]["locked_at"].number());
    return connection;
  }

  void store(const Table& table, const sharded::Row& row, bool may_replace) {
    const std::string id = id_of(shard_, table, row);
    Write& write = writes_[&table][id];
    if (write.document && !may_replace) throw MalformedBytes(excerpt(id) + " is written twice");
    write = {write.erases || may_replace, document_of(id, table, row), reads_};
  }

  void flush() {
    Connection& connection = locked();
    Parts erasures([&](const BsonArray& ids) {
      const Bson erasure("q", Bson("_id", Bson("$in", ids)), "limit", 0);
      connection.run(Bson("delete", kRowsCollection, "deletes", BsonArray::of(erasure)));
    });
    Parts insertions([&](const BsonArray& documents) {
      connection.run(Bson("insert", kRowsCollection, "documents", documents));
    });
    const auto all = std::exchange(writes_, {});
    for (const auto& [table, writes] : all) {
      for (const auto& [id, write] : writes) {
        if (write.erases) erasures.push(id);
      }
    }
    erasures.finish();
    for (const auto& [table, writes] : all) {
      for (const auto& [id, write] : writes) {
        if (write.document) insertions.push(*write.document);
      }
    }
    insertions.finish();
  }

  SessionContext* context_;
  Shard shard_;
  std::optional<WriterSessions::ShardLock> shard_lock_;
  StoredHead found_;
  sharded::Head head_;
  Timestamp locked_at_ = 0;
  bool is_committed_ = false;
  std::size_t reads_ = 0;
  std::map<const Table*, std::map<std::string, Write>> writes_;
};

}  // namespace

std::unique_ptr<sharded::Transaction> begin_writing(SessionContext& context, Shard shard) {
  return std::make_unique<WriteTransaction>(context, shard);
}

}  // namespace orderbase::mongodb
