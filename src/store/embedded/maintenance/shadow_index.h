#pragma once

#include <memory>
#include <string>

#include "base/log.h"
#include "kv/database.h"
#include "store/embedded/folder/identity.h"
#include "store/embedded/index/index.h"
#include "store/embedded/write/writer_thread.h"

namespace orderbase::embedded {

// An empty index of the next generation, which a rebuild or a verify fills. Its destructor drops
// every generation except the live one.
class ShadowIndex {
 public:
  ShadowIndex(kv::Database& db, WriterThread& writer)
      : db_(db), memory_(writer.latest()->log.cache()) {
    writer.run([this](Executor& executor) { in_use_ = executor.index().settings(); });
    Tables::drop_generations_except(db_, in_use_.generation);
    IndexSettings shadow = in_use_;
    ++shadow.generation;
    shadow.memtable_bytes /= 2;
    memory_.resize(2 * shadow.memtable_bytes);
    index_ = std::make_unique<Index>(db_, writer.latest()->log.dictionaries(), shadow);
  }

  ~ShadowIndex() {
    index_.reset();
    try {
      if (sure_of_generation_) Tables::drop_generations_except(db_, in_use_.generation);
    } catch (const std::exception& failure) {
      log_warning(std::string("an unused index stays until the next start: ") + failure.what());
    }
  }

  Index* operator->() { return index_.get(); }

  // Makes this the live index. Call it from a task on the writer thread, after catching up there.
  void take_over(Executor& executor) {
    sure_of_generation_ = false;  // a failed write may still have been stored
    save_generation(db_, ++in_use_.generation);
    sure_of_generation_ = true;
    index_->set_memtable_bytes(in_use_.memtable_bytes);
    index_ = executor.replace_index(std::move(index_));
  }

 private:
  kv::Database& db_;
  IndexSettings in_use_;
  bool sure_of_generation_ = true;
  PageCache::Reservation memory_;
  std::unique_ptr<Index> index_;
};

}  // namespace orderbase::embedded
