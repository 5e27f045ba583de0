#include "store/embedded/shredder.h"

#include <algorithm>
#include <map>

#include <pthread.h>

#include "base/log.h"
#include "base/thread_pool.h"
#include "store/embedded/erasures.h"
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
  // The step returns whether to rest.
  const auto run_if_due = [&stop](Time::time_point& due_at, const auto& step) {
    const Time::time_point began = Time::now();
    if (began < due_at) return;
    try {
      if (!step()) return;
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) return;
      log_warning(std::string("erased details stay on the disk for now: ") + failure.what());
    }
    const Time::time_point now = Time::now();
    due_at = now + std::max<Time::duration>(kLeastRest, kRestsARound * (now - began));
  };
  Time::time_point finish_at;
  Time::time_point shred_at;
  while (pause_for(kLookingInterval, stop)) {
    run_if_due(finish_at, [&] { return finish_erasures(storage_, stop), false; });
    run_if_due(shred_at, [&] { return shred(stop); });
  }
}

bool Shredder::shred(const std::stop_token& stop) {
  kv::Database& db = storage_.db;
  std::map<std::uint64_t, std::pair<std::uint64_t, std::uint64_t>> stretches;  // first and last
  std::size_t commits = 0;
  kv::Batch done;
  for (kv::Cursor note = db.scan(storage_.state, kv::Range::with_prefix(kErasedPrefix));
       note.valid(); note.next(), ++commits) {
    for (ByteReader pages(note.value()); !pages.at_end();) {
      const std::uint64_t page = pages.varint();
      auto& [first, last] = stretches.try_emplace(page / kPagesAStretch, page, page).first->second;
      first = std::min(first, page);
      last = std::max(last, page);
    }
    done.erase(storage_.state, note.key());
  }
  if (commits == 0 || !db.outlive_snapshots(stop)) return false;

  db.flush();  // which ends the write-ahead log
  for (const auto& [stretch, pages] : stretches)
    db.compact(storage_.pages, {page_key(pages.first), page_key(pages.second + 1)}, stop);
  db.compact(storage_.state, kv::Range::with_prefix(kOpenPageKey), stop);
  if (!checkpoints_.outlive(stop)) return false;  // they have links to the old files
  db.commit(done);
  log_info("erased details have left the store's files");
  return true;
}

}  // namespace orderbase::embedded
