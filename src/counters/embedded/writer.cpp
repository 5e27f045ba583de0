#include "counters/embedded/writer.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <pthread.h>

#include "base/log.h"
#include "counters/embedded/apply.h"
#include "counters/embedded/checkpoint.h"
#include "kv/failures.h"
#include "kv/recovery.h"

namespace orderbase::counters::embedded {
namespace {

// These two bound the time of a restart, whatever the memory.
constexpr std::size_t kMaxLayerBytes = std::size_t{96} << 20;
constexpr std::size_t kMaxReplayWork = std::size_t{48} << 20;
constexpr std::size_t kWorkOfABoardsByte = 16;
constexpr std::size_t kWorkOfAnEntry = 64;

}  // namespace

Writer::Writer(State& state, const Options& options) : state_(&state), options_(options) {
  try {
    replay();
  } catch (const std::exception& cause) {
    fail(cause);
    state.spoil(cause.what());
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

void Writer::submit(Entry entry, Engine::Done done) {
  std::string encoded = entry.encode();
  std::unique_lock lock(mutex_);
  // Parsed, a request takes several times its encoded size. Cleaning must go on under load.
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
    state_->families().db->recovery().note(cause);
    return kv::error_from(cause);
  }
}

void Writer::replay() {
  const Families& families = state_->families();
  kv::Range unapplied = kv::Range::with_prefix(kJournalPrefix);
  unapplied.from = journal_key(state_->progress().position);
  for (kv::Cursor at = families.db->scan(families.journal, unapplied); at.valid(); at.next()) {
    if (at.key() != journal_key(state_->progress().position))
      throw MalformedBytes("the journal of the counters has a gap");
    static_cast<void>(apply(Entry::decode(at.value()), at.value().size()));
  }
}

std::vector<Writer::Request> Writer::wait_for_requests() {
  std::unique_lock lock(mutex_);
  work_arrived_.wait(lock, [this] { return !waiting_.empty() || stopping_; });
  waiting_bytes_ = 0;
  return std::exchange(waiting_, {});
}

void Writer::write_group(std::vector<Request> group) {
  const Result<> writable = state_->families().db->check_writable();
  std::optional<Error> unanswered = writable ? failure_ : writable.error();
  auto next = group.begin();
  try {
    if (!unanswered) {
      const Families& families = state_->families();
      kv::Batch batch;
      std::uint64_t position = state_->progress().position;
      for (const Request& request : group)
        batch.put(families.journal, journal_key(position++), request.encoded);
      families.db->commit(batch);
      for (; next != group.end(); ++next) next->done(apply(next->entry, next->encoded.size()));
    }
  } catch (const std::exception& cause) {
    unanswered = Error{ErrorCode::kOutcomeUnknown, fail(cause).message};
  }
  for (; next != group.end(); ++next) next->done(*unanswered);
}

Result<Outcome> Writer::apply(const Entry& entry, std::size_t encoded_bytes) {
  std::unique_lock lock = state_->lock_to_write();
  Result<Outcome> outcome;
  try {
    outcome = apply_entry(*state_, entry, options_.leaf_bytes);
  } catch (const std::exception& cause) {
    state_->spoil(cause.what());
    throw;
  }
  lock.unlock();

  const auto* write = std::get_if<Write>(&entry.change);
  const bool only_adds = write != nullptr && std::holds_alternative<AddIncrements>(*write);
  replay_work_ += kWorkOfAnEntry + encoded_bytes * (only_adds ? 1 : kWorkOfABoardsByte);
  // There is memory for a layer that fills, one that is frozen, and the requests that wait.
  const std::size_t layer_bytes = std::min(options_.memory_bytes / 8 * 3, kMaxLayerBytes);
  if (write == nullptr || state_->active().bytes >= layer_bytes || replay_work_ >= kMaxReplayWork)
    start_checkpoint();
  return outcome;
}

void Writer::start_checkpoint() {
  if (checkpoint_.valid()) checkpoint_.get();
  replay_work_ = 0;
  const std::unique_lock lock = state_->lock_to_write();
  checkpoint_ = std::async(std::launch::async, [state = state_, progress = state_->progress(),
                                                frozen = state_->freeze()]() mutable {
    const auto layer = std::move(frozen);  // or the future would keep it
    const Families& families = state->families();
    write_checkpoint(families, *layer, progress.floors);
    kv::Batch batch;
    batch.discard(families.journal, kv::Range{journal_key(0), journal_key(progress.position)});
    families.db->commit(batch);
    const std::unique_lock released = state->lock_to_write();
    state->release_frozen();
  });
}

Error Writer::fail(const std::exception& cause) {
  Error failure = kv::error_from(cause);
  if (!state_->families().db->recovery().note(cause)) {
    failure.message = "counters and boards take no writes until a restart: " + failure.message;
    log_error(failure.message);
  }
  const std::scoped_lock lock(mutex_);
  failure_ = failure;
  return failure;
}

}  // namespace orderbase::counters::embedded
