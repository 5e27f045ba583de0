#include <memory>
#include <utility>

#include "counters/embedded/maintenance.h"
#include "kv/local_writer.h"

namespace orderbase::counters::embedded {
namespace {

void free_range(const Families& families, const kv::Family& family, const kv::Range& range) {
  if (range.from >= range.to || !families.db->scan(family, range).valid()) return;
  kv::Deletions expired;
  expired.add_range(family, range);
  families.db->local().erase(expired);
  families.db->compact(family, range);
}

// Erases the data of deleted counters and boards. It goes key by key, because many range deletions
// would slow every read.
class DeletedDataSweep {
 public:
  DeletedDataSweep(const Families& families, std::stop_token stop)
      : families_(&families), stop_(std::move(stop)) {}

  void run() {
    kv::Cursor deleted =
        families_->db->scan(families_->records, kv::Range::with_prefix(kDeletedPrefix));
    for (; deleted.valid(); deleted.next()) {
      if (deleted.value() == head_key(Collection::kBoards, "")) {
        erase_board(ByteReader(deleted.key().substr(kDeletedPrefix.size())).fixed(kIdBytes));
      } else {
        erase_counter(CounterHead::decode(deleted.value().substr(1)));
      }
      if (stop_.stop_requested()) break;
      erase(families_->records, deleted.key());
    }
    write_batch();
  }

 private:
  void erase_board(Id id) {
    for (const std::string& prefix : {member_key(id, ""), nodes_prefix(id)}) {
      kv::Cursor at = families_->db->scan(families_->records, kv::Range::with_prefix(prefix));
      erase_prefix(families_->records, at, prefix);
    }
  }

  void erase_counter(const CounterHead& head) {
    for (Tier tier = 0; tier < kTierWidths.size(); ++tier) {
      const Timestamp chunk_width = kTierWidths[tier] * kChunkBuckets;
      const kv::Range range{chunk_prefix(tier, head.extent.earliest / chunk_width),
                            chunk_prefix(tier, head.extent.latest / chunk_width + 1)};
      for (kv::Cursor at = families_->db->scan(families_->cells, range); at.valid();) {
        const std::int64_t chunk = chunk_in(at.key());
        const std::string prefix = cells_key(tier, chunk, head.id, "");
        at.seek(prefix);
        erase_prefix(families_->cells, at, prefix);
        at.seek(chunk_prefix(tier, chunk + 1));
      }
    }
  }

  void erase_prefix(const kv::Family& family, kv::Cursor& at, std::string_view prefix) {
    for (; !stop_.stop_requested() && at.valid() && at.key().starts_with(prefix); at.next())
      erase(family, at.key());
  }

  // Batches are small, because commits of orders wait behind them.
  void erase(const kv::Family& family, std::string_view key) {
    constexpr std::size_t kKeysPerBatch = 1'000;
    batch_->add(family, key);
    if (++keys_ == kKeysPerBatch) write_batch();
  }

  void write_batch() {
    if (std::exchange(keys_, 0) > 0)
      families_->db->local().erase(*std::exchange(batch_, std::make_unique<kv::Deletions>()));
  }

  const Families* families_;
  std::stop_token stop_;
  std::unique_ptr<kv::Deletions> batch_ = std::make_unique<kv::Deletions>();
  std::size_t keys_ = 0;
};

}  // namespace

void remove_garbage(const Families& families, const Floors& floors, Timestamp now,
                    const std::stop_token& stop) {
  DeletedDataSweep(families, stop).run();
  for (Tier tier = 0; tier < kAllTime && !stop.stop_requested(); ++tier) {
    free_range(families, families.cells,
               {chunk_prefix(tier, 0), chunk_prefix(tier, floors[tier] / kChunkBuckets)});
  }
  if (stop.stop_requested()) return;
  free_range(families, families.records, {ref_key(0, ""), ref_key(now - kRefLifetime - kHour, "")});
  families.db->compact(families.journal, kv::Range::with_prefix(kJournalPrefix));
}

}  // namespace orderbase::counters::embedded
