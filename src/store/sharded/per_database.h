#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/thread_pool.h"
#include "store/sharded/engine.h"

namespace orderbase::sharded {

// A thread that runs `work` for each of an engine's databases, also for those that are added
// later. Destroying it asks them all to stop, and waits for them.
inline std::jthread run_for_each_database(
    const Engine& engine, std::function<void(std::size_t, const std::stop_token&)> work) {
  return std::jthread([&engine, work = std::move(work)](const std::stop_token& stop) {
    std::vector<std::jthread> threads;
    do {
      while (threads.size() < engine.databases())
        threads.emplace_back([&, database = threads.size()] { work(database, stop); });
    } while (pause_for(std::chrono::milliseconds(200), stop));
  });
}

}  // namespace orderbase::sharded
