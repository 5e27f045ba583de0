#include "store/embedded/folder/replica_state.h"

#include "base/files.h"
#include "kv/local_writer.h"
#include "store/embedded/folder/identity.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

constexpr std::string_view kMarkFile = "replica";

void check_file_change(const Result<>& outcome) {
  if (!outcome) throw kv::Failure(outcome.error().message, kv::Failure::Cause::kDisk);
}

class MissingSharedLog final : public kv::CommitLog {
 public:
  Result<> check_open() const override { return Error{ErrorCode::kUnavailable, kReason}; }
  void commit(const kv::WriteBatch& /*batch*/) override {
    throw kv::Failure(kReason, kv::Failure::Cause::kPermanent);
  }

 private:
  static constexpr const char* kReason =
      "this folder is one copy of a store on a log, so only a server with --log can change it; "
      "reach such a server with --server";
};

}  // namespace

std::string ReplicaState::encode() const {
  std::string bytes = fixed_key("", log_id);
  ByteWriter(bytes).byte(was_last ? 1 : 0);
  return bytes + last.encode();
}

std::optional<ReplicaState> read_replica_state(kv::Database& db) {
  const std::string stored = read_state(db, kReplicaKey);
  if (stored.empty()) return std::nullopt;
  ByteReader in(stored);
  ReplicaState state{.log_id = in.fixed()};
  state.was_last = in.byte() != 0;
  state.last = replication::EntryHead::decode(in.rest());
  return state;
}

// The mark lets an opening drop a torn write-ahead log, so a store on no log must never have it.
void save_replica_state(kv::Database& db, const std::filesystem::path& folder,
                        const ReplicaState& state) {
  db.local().put_marker(db.family(kv::Usage::kSmall, kStateFamily), kReplicaKey, state.encode());
  if (is_marked_as_replica(folder)) return;
  OutputFile mark(folder / kMarkFile);
  check_file_change(mark.write(""));
  check_file_change(mark.finish());
}

void drop_replica_state(kv::Database& db, const std::filesystem::path& folder) {
  db.flush();
  remove(folder / kMarkFile);
  check_file_change(sync_folder(folder));
  kv::Deletions state;
  state.add(db.family(kv::Usage::kSmall, kStateFamily), kReplicaKey);
  db.local().erase(state);
}

bool is_marked_as_replica(const std::filesystem::path& folder) {
  std::error_code unreadable;  // opening the folder reports that
  return exists(folder / kMarkFile, unreadable);
}

kv::CommitLog& missing_shared_log() {
  static MissingSharedLog log;
  return log;
}

}  // namespace orderbase::embedded
