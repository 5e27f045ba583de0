#include "store/embedded/prepared_batch.h"

#include "kv/failures.h"
#include "orders/decide.h"
#include "store/embedded/keys.h"
#include "store/embedded/ref_filter.h"

namespace orderbase::embedded {

PreparedBatch::PreparedBatch(Batch unprepared, const Moment& moment)
    : batch(std::move(unprepared)), groundwork(batch.commands.size()) {
  const Vocabulary& vocabulary = moment.log.vocabulary();
  for (std::size_t i = 0; i < batch.commands.size(); ++i) {
    const auto prepare = [&](const auto& order, const Items* items) {
      if (items != nullptr) groundwork[i].known_items = encode_known_items(*items, vocabulary);
      if (order.ref)
        groundwork[i].ref_key = ref_key(moment.ref_seed, *order.ref, order.buyer, order.seller);
    };
    if (const CreateOrder* create = create_at(i))
      prepare(*create, create->items ? &*create->items : nullptr);
    if (const auto* restore = std::get_if<RestoreOrder>(&batch.commands[i]))
      prepare(restore->order, &restore->order.items);
  }
  // The writer will meet the same failure, and answer with it.
  static_cast<void>(kv::guarded<void>([&] { return read_ahead(moment), Result<>(); }));
}

// Brings the orders that the batch updates into the cache, so that all other writes do not wait
// for the disk. Only so many, since the caller may be an I/O thread.
void PreparedBatch::read_ahead(const Moment& moment) {
  constexpr std::size_t kMostBytes = std::size_t{64} << 10;
  constexpr std::size_t kBytesOfALookup = 4096;
  const View view = moment.view();
  const std::shared_ptr<const RefFilter> filter = moment.ref_filter.lock();
  for (std::size_t i = 0, bytes = 0; i < batch.commands.size() && bytes < kMostBytes; ++i) {
    std::optional<Record> subject;
    if (const CreateOrder* create = create_at(i)) {
      if (create->on_conflict != OnConflict::kUpdate || !filter || !seems_stored(i, *filter))
        continue;
      subject = view.find_by_ref(create->ref.value(), create->buyer, create->seller);
    } else {
      subject = view.find(id_in(batch.commands[i]).value());
    }
    if (subject) groundwork[i].subject = subject->order.id;
    bytes += kBytesOfALookup + (subject ? subject->weight() : 0);
  }
}

bool PreparedBatch::seems_stored(std::size_t command, const RefFilter& filter) const {
  constexpr std::size_t kPrefetchDistance = 8;
  if (command + kPrefetchDistance < groundwork.size())
    filter.prefetch(groundwork[command + kPrefetchDistance].ref_key);
  return !groundwork[command].ref_key.empty() && filter.has_seen(groundwork[command].ref_key);
}

}  // namespace orderbase::embedded
