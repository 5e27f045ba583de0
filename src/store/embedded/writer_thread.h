#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "store/embedded/committer.h"
#include "store/embedded/view.h"
#include "store/store.h"

namespace orderbase::embedded {

// The one thread that changes the store. It takes whatever batches are waiting, commits them with
// one sync, shows readers the result, and only then answers. After a failure to write it refuses
// all changes, and readers keep the last moment that was durable. Safe from any thread.
class WriterThread {
 public:
  using Task = std::function<void(Committer&)>;

  // `on_publish` hears of each new end of the log.
  WriterThread(Committer committer, std::function<void(Position)> on_publish);
  // Finishes the work that it has taken.
  ~WriterThread();

  std::shared_ptr<const Moment> latest() const;

  void write(Batch batch, OrderWriter::Done done);
  // Runs a task between two commits, and waits for it. Throws what it throws.
  void run(const Task& task);

 private:
  struct Request {
    Batch batch;
    OrderWriter::Done done;
  };

  struct Work {
    std::deque<Request> requests;
    std::vector<std::packaged_task<void()>> tasks;
  };

  std::optional<Work> wait_for_work();
  void commit_group(std::deque<Request>& requests);
  void run_task(const Task& task);
  void flush_if_due();
  void publish();
  void fail(const std::exception& cause);

  Committer committer_;
  std::function<void(Position)> on_publish_;
  std::optional<Error> failure_;

  mutable std::mutex latest_mutex_;
  std::shared_ptr<const Moment> latest_;

  std::mutex waiting_mutex_;
  std::condition_variable work_arrived_;
  Work waiting_;
  std::size_t waiting_commands_ = 0;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace orderbase::embedded
