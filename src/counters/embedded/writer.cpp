#include "counters/embedded/writer.h"

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <utility>

#include <pthread.h>

#include "base/log.h"
#include "counters/embedded/boards.h"
#include "counters/embedded/counts.h"
#include "counters/embedded/maintenance.h"
#include "kv/commit_log.h"
#include "kv/failures.h"
#include "kv/local_writer.h"
#include "kv/recovery.h"

namespace orderbase::counters::embedded {
namespace {

// These two bound the time of a restart, whatever the memory.
constexpr std::size_t kMaxMemtableBytes = std::size_t{96} << 20;
constexpr std::size_t kMaxReplayWork = std::size_t{48} << 20;
constexpr std::size_t kWorkPerBoardByte = 16;
constexpr std::size_t kWorkPerEntry = 64;

struct Applier {
  State& state;
  Timestamp now;
  std::size_t leaf_bytes;

  // The next period is checked too, because requests reach the journal slightly out of time order.
  bool was_used(const std::string& ref) const {
    return std::ranges::any_of(std::array{0, -1, 1}, [&](int periods) {
      const std::string used_at = state.read(ref_key(now + periods * kRefLifetime, ref));
      return !used_at.empty() && now - ByteReader(used_at).signed_varint() < kRefLifetime;
    });
  }

  template <typename Change>
  Result<Outcome> once(std::string_view board, std::string_view ref, const Change& change) const {
    const std::string scoped = scoped_ref(board, ref);
    if (!ref.empty() && was_used(scoped)) return Outcome::kRepeated;
    TRY(change());
    if (ref.empty()) return Outcome::kApplied;
    std::string used_at;
    ByteWriter(used_at).signed_varint(now);
    state.put(ref_key(now, scoped), std::move(used_at));
    return Outcome::kApplied;
  }

  Result<Outcome> operator()(const Write& write) const { return std::visit(*this, write); }

  Result<Outcome> operator()(const AddIncrements& write) const {
    return once("", write.ref, [&] { return add_increments(state, write.increments, now); });
  }

  Result<Outcome> operator()(const ChangeMembers& write) const {
    return once(write.board, write.ref, [&] { return change_members(state, write, leaf_bytes); });
  }

  Result<Outcome> operator()(const EraseMember& write) const {
    erase_member(state, write);
    return Outcome::kApplied;
  }

  Result<Outcome> operator()(const EraseBoard& write) const {
    erase_board(state, write.board);
    return Outcome::kApplied;
  }

  Result<Outcome> operator()(const EraseCounter& write) const {
    erase_counter(state, write.name);
    return Outcome::kApplied;
  }

  Result<Outcome> operator()(const Floors& floors) const {
    Floors& own = state.replay_state().floors;
    for (Tier tier = 0; tier < own.size(); ++tier) own[tier] = std::max(own[tier], floors[tier]);
    return Outcome::kApplied;
  }
};

// Applies the next entry of the journal, which may be refused. The caller holds the write lock.
Result<Outcome> apply_entry(State& state, const JournalEntry& entry, std::size_t leaf_bytes) {
  ++state.replay_state().position;
  return std::visit(Applier{state, entry.now, leaf_bytes}, entry.change);
}

}  // namespace

Writer::Writer(State& state, const Options& options) : state_(&state), options_(options) {
  try {
    replay();
  } catch (const std::exception& cause) {
    fail(cause);
    state.poison(cause.what());
  }
  thread_ = std::thread([this] {
    pthread_setname_np(pthread_self(), "counters");
    for (std::vector<Request> group; !(group = wait_for_requests()).empty();)
      write_group(std::move(group));
  });
}

Writer::~Writer() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  work_arrived_.notify_one();
  thread_.join();
  try {
    if (options_.checkpoint_on_close && replay_work_ > 0 && !failure_) start_checkpoint();
  } catch (const std::exception& cause) {
    fail(cause);  // nothing is lost: the next opening replays the journal
  }
  if (checkpoint_.valid()) checkpoint_.wait();
}

void Writer::submit(JournalEntry entry, Engine::Done done) {
  std::string encoded = entry.encode();
  std::unique_lock lock(mutex_);
  // A parsed request takes several times its encoded size. Floors are never refused, because
  // cleaning must go on under load.
  if (waiting_bytes_ > options_.memory_bytes / 16 && std::holds_alternative<Write>(entry.change)) {
    lock.unlock();
    return done(Error{ErrorCode::kOverloaded, "too many writes are waiting; try again shortly"});
  }
  waiting_bytes_ += encoded.size();
  waiting_.push_back({std::move(entry), std::move(encoded), std::move(done)});
  lock.unlock();
  work_arrived_.notify_one();
}

Result<> Writer::raise_floors(const Floors& floors) {
  using Started = Result<std::shared_future<void>>;
  const auto promise = std::make_shared<std::promise<Started>>();
  std::future<Started> started = promise->get_future();
  submit({floors}, [this, promise](const Result<Outcome>& raised) {
    promise->set_value(raised ? Started(checkpoint_) : raised.error());
  });
  const std::shared_future<void> checkpoint = TRY(started.get());
  try {
    checkpoint.get();
    return {};
  } catch (const std::exception& cause) {
    state_->families().db->recovery().report_failure(cause);
    return kv::error_from(cause);
  }
}

void Writer::follow(bool has_new_entries) {
  const std::scoped_lock lock(applying_);
  if (!has_new_entries) return;
  try {
    if (!failure_) replay();
  } catch (const std::exception& cause) {
    fail(cause);
  }
  if (failure_) throw std::runtime_error(failure_->message);
}

Writer::Cleaning Writer::checkpointed_floors() {
  std::unique_lock lock(applying_);
  const Cleaning cleaning = cleaning_;
  const std::shared_future<void> checkpoint = checkpoint_;
  lock.unlock();
  if (checkpoint.valid()) checkpoint.get();
  return cleaning;
}

void Writer::replay() {
  const Families& families = state_->families();
  kv::Range unapplied = kv::Range::with_prefix(kJournalPrefix);
  unapplied.from = journal_key(state_->replay_state().position);
  for (kv::Cursor at = families.db->scan(families.journal, unapplied); at.valid(); at.next()) {
    if (at.key() != journal_key(state_->replay_state().position))
      throw MalformedBytes("the journal of the counters has a gap");
    static_cast<void>(apply(JournalEntry::decode(at.value()), at.value().size()));
  }
}

std::vector<Writer::Request> Writer::wait_for_requests() {
  std::unique_lock lock(mutex_);
  work_arrived_.wait(lock, [this] { return !waiting_.empty() || stopping_; });
  waiting_bytes_ = 0;
  return std::exchange(waiting_, {});
}

void Writer::write_group(std::vector<Request> group) {
  const std::scoped_lock lock(applying_);
  const Result<> writable = state_->families().db->check_committable();
  std::optional<Error> unanswered = writable ? failure_ : writable.error();
  auto next = group.begin();
  try {
    if (!unanswered) {
      const Families& families = state_->families();
      kv::WriteBatch batch;
      std::uint64_t position = state_->replay_state().position;
      for (const Request& request : group)
        batch.put(families.journal, journal_key(position++), request.encoded);
      families.db->commit_log().commit(batch);
      for (; next != group.end(); ++next) next->done(apply(next->entry, next->encoded.size()));
    }
  } catch (const std::exception& cause) {
    unanswered = Error{ErrorCode::kOutcomeUnknown, fail(cause).message};
  }
  for (; next != group.end(); ++next) next->done(*unanswered);
}

Result<Outcome> Writer::apply(const JournalEntry& entry, std::size_t encoded_bytes) {
  std::unique_lock lock = state_->lock_to_write();
  Result<Outcome> outcome;
  try {
    outcome = apply_entry(*state_, entry, options_.leaf_bytes);
  } catch (const std::exception& cause) {
    state_->poison(cause.what());
    throw;
  }
  lock.unlock();

  const auto* write = std::get_if<Write>(&entry.change);
  if (write != nullptr) applied_at_ = entry.now;
  if (write == nullptr) cleaning_ = {state_->replay_state().floors, applied_at_};
  const bool only_adds = write != nullptr && std::holds_alternative<AddIncrements>(*write);
  replay_work_ += kWorkPerEntry + encoded_bytes * (only_adds ? 1 : kWorkPerBoardByte);
  // The memory is shared by the active memtable, a frozen one, and the waiting requests.
  const std::size_t memtable_bytes = std::min(options_.memory_bytes / 8 * 3, kMaxMemtableBytes);
  if (write == nullptr || state_->active().bytes >= memtable_bytes ||
      replay_work_ >= kMaxReplayWork)
    start_checkpoint();
  return outcome;
}

void Writer::start_checkpoint() {
  if (checkpoint_.valid()) checkpoint_.get();
  replay_work_ = 0;
  const std::unique_lock lock = state_->lock_to_write();
  checkpoint_ = std::async(
      std::launch::async,
      [state = state_, replay_state = state_->replay_state(), frozen = state_->freeze()]() mutable {
        const auto memtable = std::move(frozen);  // otherwise the future would keep it alive
        const Families& families = state->families();
        write_checkpoint(families, *memtable, replay_state.floors);
        kv::Deletions covered;
        covered.add_range(families.journal,
                          kv::Range{journal_key(0), journal_key(replay_state.position)});
        families.db->local().erase(covered);
        const std::unique_lock released = state->lock_to_write();
        state->release_frozen();
      });
}

Error Writer::fail(const std::exception& cause) {
  Error failure = kv::error_from(cause);
  if (!state_->families().db->recovery().report_failure(cause)) {
    failure.message = "counters and boards take no writes until a restart: " + failure.message;
    log_error(failure.message);
  }
  const std::scoped_lock lock(mutex_);
  failure_ = failure;
  return failure;
}

}  // namespace orderbase::counters::embedded
