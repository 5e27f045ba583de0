#include "store/embedded/shredder.h"

#include <algorithm>
#include <condition_variable>
#include <map>

#include <pthread.h>

#include "base/log.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

constexpr std::chrono::seconds kLookingInterval(1);
constexpr std::chrono::minutes kLeastRest(1);
// About one of RocksDB's files, which is written again however few of its pages are asked for.
constexpr std::uint64_t kPagesAStretch = 32'768;
// So that it takes no more than a tenth of the time.
constexpr int kRestsARound = 9;

}  // namespace

Shredder::Shredder(LogStorage& storage, Checkpoints& checkpoints)
    : storage_(storage),
      checkpoints_(checkpoints),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Shredder::run(const std::stop_token& stop) {
  using Time = std::chrono::steady_clock;
  pthread_setname_np(pthread_self(), "shredder");
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  for (Time::duration pause = kLookingInterval;
       !never.wait_for(lock, stop, pause, [&stop] { return stop.stop_requested(); });) {
    pause = kLeastRest;
    try {
      const Time::time_point began = Time::now();
      pause =
          shred(stop) ? std::max(pause, kRestsARound * (Time::now() - began)) : kLookingInterval;
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) return;
      log_warning(std::string("erased details stay on the disk for now: ") + failure.what());
    }
  }
}

bool Shredder::shred(const std::stop_token& stop) {
  kv::Database& db = storage_.db;
  kv::Range notes = kv::Range::with_prefix(kErasedPrefix);
  std::map<std::uint64_t, std::pair<std::uint64_t, std::uint64_t>> stretches;  // first and last
  std::size_t commits = 0;
  for (kv::Cursor note = db.scan(storage_.state, notes); note.valid(); note.next(), ++commits) {
    for (ByteReader pages(note.value()); !pages.at_end();) {
      const std::uint64_t page = pages.varint();
      auto& [first, last] = stretches.try_emplace(page / kPagesAStretch, page, page).first->second;
      first = std::min(first, page);
      last = std::max(last, page);
    }
    notes.to = std::string(note.key()) + '\0';
  }
  if (commits == 0 || !db.outlive_snapshots(stop)) return false;

  db.flush();  // which ends the write-ahead log
  for (const auto& [stretch, pages] : stretches)
    db.compact(storage_.pages, {page_key(pages.first), page_key(pages.second + 1)}, stop);
  db.compact(storage_.state, kv::Range::with_prefix(kOpenPageKey), stop);
  if (!checkpoints_.outlive(stop)) return false;  // they have links to the old files
  kv::Batch done;
  done.erase(storage_.state, notes);
  db.commit(done);
  log_info("erased details have left the store's files");
  return true;
}

}  // namespace orderbase::embedded
