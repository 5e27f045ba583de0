#include "store/embedded/folder.h"

#include <algorithm>

#include <fmt/core.h>

#include "kv/failures.h"
#include "store/embedded/identity.h"

namespace orderbase::embedded {
namespace {

// How the store's memory is shared out.
struct Budget {
  explicit Budget(std::size_t total)
      // Past its cap, a larger tail would make a restart slower than it makes writes quicker.
      : tail(std::min(total / 6, std::size_t{128} << 20)),
        write_buffers(std::min(total / 16, std::size_t{192} << 20)),
        // More of a large memory, which is given for many orders: each wants two bytes.
        ref_filter(std::max(total / 16, total / 5 - std::min(total / 5, std::size_t{128} << 20))),
        // Likewise, for RocksDB's own filters and indexes, which grow with the orders.
        block_cache(std::max(total / 8, total / 2 - std::min(total / 2, std::size_t{320} << 20))),
        // It lends to the tails: one fills, one is flushed, and a verify has two of half the size.
        page_cache(total - write_buffers - ref_filter - block_cache) {}

  std::size_t tail;
  std::size_t write_buffers;
  std::size_t ref_filter;
  std::size_t block_cache;
  std::size_t page_cache;
};

kv::Options kv_options(const Options& options) {
  const Budget budget(options.memory_bytes);
  return {.folder = options.folder,
          .create_if_missing = options.create_if_missing,
          .cache_bytes = budget.block_cache,
          .write_buffer_bytes = budget.write_buffers,
          .env = options.env};
}

constexpr std::string_view kLatestOrdersAreGone =
    "its latest orders are gone, as when a .log file in its rocksdb folder is cut or removed. Put "
    "that back, or accept the loss with `orderbase rebuild --data FOLDER --drop-damaged-writes`";

bool is_index_ahead(const Folder& folder, const LogView& log) try {
  return Index(*folder.db, log.vocabulary(), folder.index_settings).end() > log.end();
} catch (const std::runtime_error&) {
  return false;  // which is why it is being rebuilt
}

// Throws unless every order that the store has answered can be read, or may be given up.
void check_whole_log(const Folder& folder, bool drop_damaged_writes) {
  LogWriter log = folder.log_writer();
  if (!drop_damaged_writes && is_index_ahead(folder, log.pending()))
    throw std::runtime_error(std::string(kLatestOrdersAreGone));
  try {
    log.pending().scan(0, [](const Record& /*record*/) { return true; });
  } catch (const LostPages& lost) {
    if (lost.pages.end != log.pending().end() / kPageRecords) throw;
    if (!drop_damaged_writes) throw std::runtime_error(std::string(kLatestOrdersAreGone));
    log.give_up(lost.pages);
  }
}

// Only once the log has been read through, since a store whose log is damaged still answers most
// reads from its index.
Result<> drop_index(const Options& options, bool drop_damaged_writes) {
  kv::Options opening = kv_options(options);
  opening.drops_ingested = true;
  if (drop_damaged_writes) opening.damaged_writes = kv::DamagedWrites::kDrop;
  const Folder folder = TRY(Folder::open(options, TRY(kv::Database::open(opening))));
  try {
    check_whole_log(folder, drop_damaged_writes);
  } catch (const std::runtime_error& failure) {
    return Error{ErrorCode::kUnavailable,
                 fmt::format("cannot rebuild {}: {}", options.folder.string(), failure.what())};
  }
  const std::uint64_t generation = folder.index_settings.generation;
  Tables::drop_generations_except(*folder.db, generation);  // a verify may have left the next
  save_generation(*folder.db, generation + 1);
  Tables::drop_generations_except(*folder.db, generation + 1);
  return {};
}

}  // namespace

Result<std::shared_ptr<kv::Database>> open_database(const Options& options) {
  return TRY(kv::Database::open(kv_options(options)));
}

Result<Folder> Folder::open(const Options& options, std::shared_ptr<kv::Database> db) {
  const Budget budget(options.memory_bytes);
  Folder folder{
      .db = std::move(db), .tuning = options.tuning, .ref_filter_bytes = budget.ref_filter};
  return kv::guarded<Folder>([&]() -> Result<Folder> {
    const Identity identity = TRY(load_identity(*folder.db));
    folder.log_storage = std::make_unique<LogStorage>(*folder.db, budget.page_cache);
    folder.index_settings = {.generation = identity.generation,
                             .ref_seed = identity.ref_seed,
                             .tail_bytes = options.tuning.tail_bytes.value_or(budget.tail),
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
  auto index = std::make_unique<Index>(*db, log.vocabulary(), index_settings);
  if (index->end() > log.end()) throw std::runtime_error(std::string(kLatestOrdersAreGone));
  return index;
}

Result<RebuildReport> rebuild_store(const Options& options, bool drop_damaged_writes) {
  return kv::guarded<RebuildReport>([&]() -> Result<RebuildReport> {
    TRY(drop_index(options, drop_damaged_writes));
    const Folder folder = TRY(Folder::open(options, TRY(open_database(options))));
    const LogWriter log = folder.log_writer();
    const std::unique_ptr<Index> index = folder.open_index(log.pending());
    const RebuildReport report{.orders = index->catch_up(log.pending())};
    index->start_flush().get();
    return report;
  });
}

}  // namespace orderbase::embedded
