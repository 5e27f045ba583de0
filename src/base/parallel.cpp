#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <vector>

namespace orderbase {

Result<> in_parallel(std::size_t count, std::size_t threads,
                     const std::function<Result<>(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::map<std::size_t, Error> errors;
  const auto take_turns = [&] {
    for (std::size_t turn = next++; turn < count; turn = next++) {
      const Result<> done = work(turn);
      if (done) continue;
      next = count;
      const std::scoped_lock lock(mutex);
      errors.emplace(turn, done.error());
    }
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1; i < std::min(threads, count); ++i) {
    helpers.push_back(std::async(std::launch::async, take_turns));
  }
  take_turns();
  for (std::future<void>& helper : helpers) helper.get();
  return errors.empty() ? Result<>() : errors.begin()->second;
}

}  // namespace orderbase
