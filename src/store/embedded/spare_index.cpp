#include "store/embedded/spare_index.h"

#include "base/log.h"
#include "store/embedded/identity.h"

namespace orderbase::embedded {

SpareIndex::SpareIndex(kv::Database& db, WriterThread& writer)
    : db_(db), memory_(writer.latest()->log.cache()) {
  writer.run([this](Committer& committer) { in_use_ = committer.index().settings(); });
  Tables::drop_generations_except(db_, in_use_.generation);
  IndexSettings spare = in_use_;
  ++spare.generation;
  spare.tail_bytes /= 2;
  memory_.resize(2 * spare.tail_bytes);
  index_ = std::make_unique<Index>(db_, writer.latest()->log.vocabulary(), spare);
}

SpareIndex::~SpareIndex() {
  index_.reset();
  try {
    if (sure_of_generation_) Tables::drop_generations_except(db_, in_use_.generation);
  } catch (const std::exception& failure) {
    log_warning(std::string("an unused index stays until the next start: ") + failure.what());
  }
}

void SpareIndex::take_over(Committer& committer) {
  sure_of_generation_ = false;  // a write that fails may still be stored
  save_generation(db_, ++in_use_.generation);
  sure_of_generation_ = true;
  index_->set_tail_bytes(in_use_.tail_bytes);
  index_ = committer.replace_index(std::move(index_));
}

}  // namespace orderbase::embedded
