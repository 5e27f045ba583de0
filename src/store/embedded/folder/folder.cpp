#include "store/embedded/folder/folder.h"

#include <algorithm>

#include "kv/failures.h"
#include "store/embedded/folder/identity.h"
#include "store/embedded/folder/replica_state.h"

namespace orderbase::embedded {
namespace {

// How the store's memory is divided.
struct Budget {
  explicit Budget(std::size_t total)
      // Above this cap, a larger memtable slows a restart more than it speeds up writes.
      : memtable(std::min(total / 6, std::size_t{128} << 20)),
        write_buffers(std::min(total / 16, std::size_t{192} << 20)),
        // A large memory implies many orders, and the filter needs three bytes for each.
        ref_filter(std::max(total / 16, total / 5 - std::min(total / 5, std::size_t{128} << 20))),
        // RocksDB's own filters and indexes also grow with the orders.
        block_cache(std::max(total / 8, total / 2 - std::min(total / 2, std::size_t{320} << 20))),
        // The memtables reserve their memory from this: one active, one being flushed, and two of
        // half the size during a verify.
        page_cache(total - write_buffers - ref_filter - block_cache) {}

  std::size_t memtable;
  std::size_t write_buffers;
  std::size_t ref_filter;
  std::size_t block_cache;
  std::size_t page_cache;
};

}  // namespace

kv::Options kv_options(const Options& options) {
  const Budget budget(options.memory_bytes);
  return {
      .folder = options.folder,
      .create_if_missing = options.create_if_missing,
      // A replica does not sync its write-ahead log, and its shared log has what a power cut tore.
      .damaged_writes = is_marked_as_replica(options.folder) ? kv::DamagedWrites::kDrop
                                                             : kv::DamagedWrites::kRefuse,
      .cache_bytes = budget.block_cache,
      .write_buffer_bytes = budget.write_buffers,
      .env = options.env};
}

Result<Folder> Folder::open(const Options& options) {
  return open(options, TRY(kv::Database::open(kv_options(options))));
}

Result<Folder> Folder::open(const Options& options, std::shared_ptr<kv::Database> db) {
  const Budget budget(options.memory_bytes);
  Folder folder{
      .db = std::move(db), .tuning = options.tuning, .ref_filter_bytes = budget.ref_filter};
  return kv::guarded<Folder>([&]() -> Result<Folder> {
    const Identity identity = TRY(load_identity(*folder.db));
    if (read_replica_state(*folder.db)) {
      if (!folder.db->is_replica()) folder.db->set_commit_log(missing_shared_log());
    } else if (is_marked_as_replica(options.folder)) {
      drop_replica_state(*folder.db, options.folder);  // a crash while joining left the mark
    }
    folder.log_storage = std::make_unique<LogStorage>(*folder.db, budget.page_cache);
    folder.index_settings = {
        .generation = identity.generation,
        .ref_seed = identity.ref_seed,
        .memtable_bytes = options.tuning.memtable_bytes.value_or(budget.memtable),
        .tree = options.tuning.tree};
    folder.log_writer().record_start();
    return std::move(folder);
  });
}

LogWriter Folder::log_writer() const {
  return {*log_storage, tuning.page_bytes, tuning.first_sequence};
}

std::unique_ptr<Index> Folder::open_index(const LogView& log) const {
  Tables::drop_generations_except(*db, index_settings.generation);
  auto index = std::make_unique<Index>(*db, log.dictionaries(), index_settings);
  if (index->end() > log.end()) throw std::runtime_error(std::string(kLatestOrdersAreGone));
  return index;
}

}  // namespace orderbase::embedded
