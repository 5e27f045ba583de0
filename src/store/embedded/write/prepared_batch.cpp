#include "store/embedded/write/prepared_batch.h"

#include "kv/failures.h"
#include "orders/decide.h"
#include "store/embedded/index/ref_filter.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {

PreparedBatch::PreparedBatch(Batch unprepared, const StoreSnapshot& snapshot)
    : batch(std::move(unprepared)), per_command(batch.commands.size()) {
  const Dictionaries& dictionaries = snapshot.log.dictionaries();
  for (std::size_t i = 0; i < batch.commands.size(); ++i) {
    const auto prepare = [&](const auto& order, const Items* items) {
      if (items != nullptr) per_command[i].known_items = encode_known_items(*items, dictionaries);
      if (order.ref)
        per_command[i].ref_key = ref_key(snapshot.ref_seed, *order.ref, order.buyer, order.seller);
    };
    if (const CreateOrder* create = create_at(i))
      prepare(*create, create->items ? &*create->items : nullptr);
    if (const auto* restore = std::get_if<RestoreOrder>(&batch.commands[i]))
      prepare(restore->order, &restore->order.items);
  }
  // A failure is ignored here, because the writer will meet it again and report it.
  static_cast<void>(kv::guarded<void>([&] { return read_ahead(snapshot), Result<>(); }));
}

// Reads the orders that the batch updates, so that the writer thread does not wait for the disk. It
// reads only a few, because the caller may be an I/O thread.
void PreparedBatch::read_ahead(const StoreSnapshot& snapshot) {
  constexpr std::size_t kMostBytes = std::size_t{64} << 10;
  constexpr std::size_t kLookupBytes = 4096;
  constexpr std::size_t kMaxKeptBytes = 2048;
  const StoreView view = snapshot.view();
  const std::shared_ptr<const RefFilter> filter = snapshot.ref_filter.lock();
  for (std::size_t i = 0, bytes = 0; i < batch.commands.size() && bytes < kMostBytes; ++i) {
    std::optional<Record> stored;
    if (const CreateOrder* create = create_at(i)) {
      if (create->on_conflict != OnConflict::kUpdate || !filter || !is_probably_stored(i, *filter))
        continue;
      stored = view.find_by_ref(create->ref.value(), create->buyer, create->seller);
    } else {
      stored = view.find(id_in(batch.commands[i]).value());
    }
    bytes += kLookupBytes;
    if (!stored) continue;
    const std::size_t weight = stored->weight();
    bytes += weight;
    per_command[i].stored_id = stored->order.id;
    // This spares the writer the decoding. One small record a batch adds little to a long queue.
    if (batch.commands.size() == 1 && weight <= kMaxKeptBytes)
      per_command[i].stored = std::make_unique<Record>(*std::move(stored));
  }
}

bool PreparedBatch::is_probably_stored(std::size_t command, const RefFilter& filter) const {
  constexpr std::size_t kPrefetchDistance = 8;
  if (command + kPrefetchDistance < per_command.size())
    filter.prefetch(per_command[command + kPrefetchDistance].ref_key);
  return !per_command[command].ref_key.empty() && filter.has_seen(per_command[command].ref_key);
}

}  // namespace orderbase::embedded
