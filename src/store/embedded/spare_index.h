#pragma once

#include <memory>

#include "kv/database.h"
#include "store/embedded/index.h"
#include "store/embedded/writer_thread.h"

namespace orderbase::embedded {

// An empty index of the next generation, for a rebuild to fill or a check to compare with. When it
// is destroyed, every generation but the one then in use is dropped.
class SpareIndex {
 public:
  SpareIndex(kv::Database& db, WriterThread& writer);
  ~SpareIndex();

  Index* operator->() { return index_.get(); }

  // Puts it in use. For a task on the writer's thread, once it has caught up there.
  void take_over(Committer& committer);

 private:
  kv::Database& db_;
  IndexSettings in_use_;
  bool sure_of_generation_ = true;
  PageCache::Loan memory_;
  std::unique_ptr<Index> index_;
};

}  // namespace orderbase::embedded
