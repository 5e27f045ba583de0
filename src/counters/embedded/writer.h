#pragma once

#include <condition_variable>
#include <cstddef>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "counters/embedded/journal.h"
#include "counters/embedded/open.h"
#include "counters/embedded/state.h"
#include "counters/engine.h"

namespace orderbase::counters::embedded {

// The thread that takes writes. It commits all waiting entries to the journal together,
// and only then applies them and replies. After a failure it refuses all writes. Its methods are
// safe from any thread.
class Writer {
 public:
  // Replays what the last checkpoint did not cover.
  Writer(State& state, const Options& options);
  // Finishes all queued work.
  ~Writer();

  void submit(JournalEntry entry, Engine::Done done);
  // Returns once a checkpoint covers the new floors and all earlier writes.
  Result<> raise_floors(const Floors& floors);

  // Applies the entries that another server has added to the journal. Without any, it only waits
  // for a commit that is under way. Throws if the writer has failed.
  void follow(bool has_new_entries);

  struct Cleaning {
    Floors floors{};
    Timestamp at = 0;  // of the last entry before them
  };

  // The last floors that follow() has applied, once a checkpoint covers them. Throws if that fails.
  Cleaning checkpointed_floors();

 private:
  struct Request {
    JournalEntry entry;
    std::string encoded;
    Engine::Done done;
  };

  void replay();
  std::vector<Request> wait_for_requests();
  void write_group(std::vector<Request> group);
  Result<Outcome> apply(const JournalEntry& entry, std::size_t encoded_bytes);
  void start_checkpoint();
  Error fail(const std::exception& cause);

  State* state_;
  Options options_;
  std::mutex applying_;  // held by whichever thread changes the state, and guards the next four
  Timestamp applied_at_ = 0;
  Cleaning cleaning_;
  std::size_t replay_work_ = 0;  // since the last checkpoint, in bytes of increments
  std::shared_future<void> checkpoint_;

  std::mutex mutex_;
  std::condition_variable_any work_arrived_;
  std::vector<Request> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::optional<Error> failure_;  // written under both locks, and read under either
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace orderbase::counters::embedded
