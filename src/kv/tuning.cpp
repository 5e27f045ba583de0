#include "kv/tuning.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <deque>
#include <thread>

#include <rocksdb/cache.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/table.h>

#include "base/bytes.h"
#include "base/log.h"
#include "kv/sums.h"

namespace orderbase::kv {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;
// The share of the cache in which indexes and filters have priority over data blocks.
constexpr double kIndexShare = 0.8;

// The merge operator of kIngested families.
class Concatenation : public rocksdb::MergeOperator {
 public:
  const char* Name() const override { return "orderbase.Concatenation"; }

  bool FullMergeV2(const MergeOperationInput& in, MergeOperationOutput* out) const override {
    out->new_value.clear();
    if (in.existing_value != nullptr) out->new_value.append(in.existing_value->ToStringView());
    for (const rocksdb::Slice& piece : in.operand_list) out->new_value.append(piece.ToStringView());
    return true;
  }

  bool PartialMergeMulti(const rocksdb::Slice& /*key*/, const std::deque<rocksdb::Slice>& pieces,
                         std::string* joined, rocksdb::Logger* /*logger*/) const override {
    for (const rocksdb::Slice& piece : pieces) joined->append(piece.ToStringView());
    return true;
  }
};

// The merge operator of kSummed families.
class Addition : public rocksdb::AssociativeMergeOperator {
 public:
  const char* Name() const override { return "orderbase.Addition"; }

  bool Merge(const rocksdb::Slice& /*key*/, const rocksdb::Slice* before,
             const rocksdb::Slice& change, std::string* after,
             rocksdb::Logger* /*logger*/) const override try {
    Sums sums;
    if (before != nullptr) sums.add_encoded(before->ToStringView());
    sums.add_encoded(change.ToStringView());
    *after = sums.encoded();
    return true;
  } catch (const MalformedBytes&) {
    return false;
  }
};

// Indexes and filters are partitioned and kept in the block cache, so that memory does not grow
// with the data.
rocksdb::BlockBasedTableOptions table_options(std::shared_ptr<rocksdb::Cache> cache) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = std::move(cache);
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.metadata_cache_options.top_level_index_pinning = rocksdb::PinningTier::kAll;
  table.checksum = rocksdb::kXXH3;
  table.format_version = 5;  // fixed, so that a newer RocksDB writes what an older one reads
  return table;
}

void add_bloom_filter(rocksdb::BlockBasedTableOptions& table) {
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.partition_filters = true;
}

void tune_sequential(rocksdb::ColumnFamilyOptions& family, rocksdb::BlockBasedTableOptions& table) {
  // Files never overlap, so they move down the levels without being rewritten.
  family.compression = rocksdb::kLZ4Compression;
  family.level0_file_num_compaction_trigger = 1;
  table.block_size = 2048;  // a value of a few KiB gets a block to itself
}

void tune_ingested(rocksdb::ColumnFamilyOptions& family, rocksdb::BlockBasedTableOptions& table) {
  // Every file spans all keys, and then universal compaction rewrites them least often.
  family.compaction_style = rocksdb::kCompactionStyleUniversal;
  family.level0_file_num_compaction_trigger = 8;
  family.compaction_options_universal.min_merge_width = 3;
  family.compaction_options_universal.max_size_amplification_percent = 300;
  family.level0_slowdown_writes_trigger = 40;
  family.level0_stop_writes_trigger = 60;
  // Only the older half is compressed, because it is seldom rewritten.
  family.compression = rocksdb::kLZ4Compression;
  family.compaction_options_universal.compression_size_percent = 50;
  family.merge_operator = std::make_shared<Concatenation>();
  add_bloom_filter(table);
}

void tune_summed(rocksdb::ColumnFamilyOptions& family, rocksdb::BlockBasedTableOptions& table) {
  // With small files and leveled compaction, freeing a range rewrites little else.
  family.target_file_size_base = 16 * kMiB;
  family.max_bytes_for_level_base = 128 * kMiB;
  family.compression = rocksdb::kLZ4Compression;
  family.merge_operator = std::make_shared<Addition>();
  add_bloom_filter(table);
}

// Replaces RocksDB's LOG file, because a failed write to that file trips an assertion.
class ErrorLog : public rocksdb::Logger {
 public:
  ErrorLog() : Logger(rocksdb::ERROR_LEVEL) {}

  using Logger::Logv;
  void LogHeader(const char* /*format*/, va_list /*arguments*/) override {}
  [[gnu::format(printf, 2, 0)]] void Logv(const char* format, va_list arguments) override {
    std::array<char, 1000> line{};
    if (std::vsnprintf(line.data(), line.size(), format, arguments) > 0)
      log_warning(std::string("RocksDB: ") + line.data());
  }
};

}  // namespace

Tuning::Tuning(const Options& options)
    : cache_(rocksdb::NewLRUCache(options.cache_bytes / 8 * 7, 4, false, kIndexShare)),
      sequential_cache_(rocksdb::NewLRUCache(options.cache_bytes / 8, 2)),
      // Several families take writes, but the limit on the write-ahead log bounds them together.
      write_buffer_bytes_(std::clamp(options.write_buffer_bytes / 3, kMiB, 64 * kMiB)) {
  if (options.env != nullptr) database_.env = options.env;
  database_.create_if_missing = options.create_if_missing;
  // Both modes drop a truncated last record, which cannot have been acknowledged.
  database_.wal_recovery_mode = options.damaged_writes == DamagedWrites::kDrop
                                    ? rocksdb::WALRecoveryMode::kPointInTimeRecovery
                                    : rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  database_.max_total_wal_size = 3 * write_buffer_bytes_;  // bounds the replay at a restart
  database_.max_background_jobs =
      std::max(3, static_cast<int>(std::thread::hardware_concurrency() / 2));
  database_.max_bgerror_resume_count = 0;  // Recovery does this instead
  database_.max_open_files = 4096;
  database_.skip_stats_update_on_db_open = true;
  database_.bytes_per_sync = kMiB;  // keeps a large flush from delaying commits' syncs
  database_.compaction_readahead_size = kMiB / 2;  // saves a system call for each block
  database_.allow_concurrent_memtable_write = false;
  database_.avoid_unnecessary_blocking_io = true;
  database_.max_manifest_file_size = 32 * kMiB;
  database_.info_log = std::make_shared<ErrorLog>();
  database_.db_host_id.clear();
  database_.stats_dump_period_sec = 0;
  database_.stats_persist_period_sec = 0;
}

rocksdb::ColumnFamilyOptions Tuning::family(Usage usage) const {
  rocksdb::ColumnFamilyOptions family;
  rocksdb::BlockBasedTableOptions table =
      table_options(usage == Usage::kSequential ? sequential_cache_ : cache_);
  family.write_buffer_size = write_buffer_bytes_;
  family.ttl = 0;  // age alone is no reason to write a file again
  family.level_compaction_dynamic_level_bytes = false;
  switch (usage) {
    case Usage::kRandom:
      add_bloom_filter(table);
      [[fallthrough]];
    case Usage::kSmall:
      family.write_buffer_size /= 2;
      family.compression = rocksdb::kLZ4Compression;
      break;
    case Usage::kSequential:
      tune_sequential(family, table);
      break;
    case Usage::kIngested:
      tune_ingested(family, table);
      break;
    case Usage::kSummed:
      tune_summed(family, table);
      break;
  }
  family.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  return family;
}

}  // namespace orderbase::kv
