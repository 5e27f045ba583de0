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

// The one thread that changes the state. It commits all waiting entries to the journal together,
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
  std::size_t replay_work_ = 0;  // since the last checkpoint, in bytes of increments
  std::shared_future<void> checkpoint_;

  std::mutex mutex_;
  std::condition_variable_any work_arrived_;
  std::vector<Request> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::optional<Error> failure_;  // the writer thread reads it without the lock
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace orderbase::counters::embedded
