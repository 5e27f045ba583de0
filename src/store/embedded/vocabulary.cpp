#include "store/embedded/vocabulary.h"

#include "store/embedded/keys.h"

namespace orderbase::embedded {

Vocabulary::Vocabulary(kv::Database& db) : family_(db.family(kv::Usage::kSmall, kStateFamily)) {
  for (std::size_t i = 0; i < saved_.size(); ++i) {
    Phrasebook& book = *books()[i];
    for (auto saved = db.scan(family_, kv::Range::with_prefix(phrases_prefix(i))); saved.valid();
         saved.next()) {
      if (saved.key() != phrases_key(i, book.size())) {
        throw MalformedBytes("a stored phrasebook has a gap");
      }
      book.load(saved.value());
    }
    saved_[i] = book.size();
  }
}

void Vocabulary::stage(kv::Batch& batch) {
  for (std::size_t i = 0; i < saved_.size(); ++i) {
    const Phrasebook& book = *books()[i];
    if (book.size() == saved_[i]) continue;
    batch.put(family_, phrases_key(i, saved_[i]), book.save_from(saved_[i]));
    saved_[i] = book.size();
  }
}

}  // namespace orderbase::embedded
