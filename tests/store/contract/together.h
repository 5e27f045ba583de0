#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <latch>
#include <map>
#include <string>
#include <vector>

namespace orderbase {

using OutcomeCounts = std::map<std::string, int>;

// Runs the tasks on a thread each, and passes on what they throw.
inline void run_together(const std::vector<std::function<void()>>& tasks) {
  std::latch start(static_cast<std::ptrdiff_t>(tasks.size()));
  std::vector<std::future<void>> running;
  for (const auto& task : tasks) {
    running.push_back(std::async(std::launch::async, [&] {
      start.arrive_and_wait();
      task();
    }));
  }
  for (auto& each : running) each.get();
}

// Calls `work` with each number under `threads`, all at once, and counts the outcomes it returns.
inline OutcomeCounts count_together(std::size_t threads,
                                    const std::function<std::vector<std::string>(int)>& work) {
  std::vector<std::vector<std::string>> outcomes(threads);
  std::vector<std::function<void()>> tasks;
  for (std::size_t i = 0; i < threads; ++i)
    tasks.emplace_back([&, i] { outcomes[i] = work(static_cast<int>(i)); });
  run_together(tasks);
  OutcomeCounts counts;
  for (const auto& of_thread : outcomes) {
    for (const std::string& outcome : of_thread) ++counts[outcome];
  }
  return counts;
}

}  // namespace orderbase
