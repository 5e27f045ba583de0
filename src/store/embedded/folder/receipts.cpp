#include "store/embedded/folder/receipts.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "kv/local_writer.h"
#include "store/embedded/keys.h"
#include "store/store.h"

namespace orderbase::embedded {
namespace {

constexpr std::chrono::milliseconds kReceiptDay = std::chrono::days(1);
static_assert(kReceiptDay >= kBatchRefLifetime, "look for receipts on more days");

std::uint64_t receipt_day(Timestamp time) {
  return std::max<Timestamp>(time, 0) / kReceiptDay.count();
}

std::uint64_t first_kept_day(Timestamp now) {
  return receipt_day(now - kReceiptDay.count());
}

Receipt decode_receipt(std::string_view bytes) {
  ByteReader in(bytes);
  Receipt receipt{in.fixed(), in.signed_varint(), in.varint()};  // evaluated from left to right
  for (OrderId id = 0; !in.at_end();) receipt.ids.push_back(id += in.signed_varint());
  return receipt;
}

}  // namespace

ReceiptTable::ReceiptTable(kv::Database& db)
    : db_(&db), family_(db.family(kv::Usage::kRandom, kReceiptFamily)) {}

bool ReceiptTable::has_expired(const Receipt& receipt, Timestamp now) {
  return receipt_day(receipt.at) < first_kept_day(now);
}

std::optional<Receipt> ReceiptTable::find(std::string_view ref, Timestamp now) const {
  // Tomorrow is included, because the clock may have been set back past midnight.
  for (std::uint64_t day = first_kept_day(now); day <= receipt_day(now) + 1; ++day) {
    if (const std::optional<std::string> stored = db_->get(family_, receipt_key(day, ref)))
      return decode_receipt(*stored);
  }
  return std::nullopt;
}

void ReceiptTable::stage(kv::WriteBatch& changes, std::string_view ref,
                         const Receipt& receipt) const {
  std::string bytes;
  ByteWriter out(bytes);
  out.fixed(receipt.fingerprint);
  out.signed_varint(receipt.at);
  out.varint(receipt.log_end);
  OrderId before = 0;
  for (const OrderId id : receipt.ids)
    out.signed_varint(static_cast<std::int64_t>(id - std::exchange(before, id)));
  changes.put(family_, receipt_key(receipt_day(receipt.at), ref), bytes);
}

bool ReceiptTable::drop_expired(Timestamp now, const std::stop_token& stop) const {
  const kv::Range expired{"", receipt_key(first_kept_day(now), "")};
  if (!db_->scan(family_, expired).valid()) return false;
  kv::Deletions deletions;
  deletions.add_range(family_, expired);
  db_->local().erase(deletions);
  if (db_->wait_for_older_snapshots(stop)) db_->compact(family_, expired, stop);
  return true;
}

void ReceiptTable::drop_past(Position log_end) const {
  kv::WriteBatch changes;
  for (kv::Cursor stored = db_->scan(family_, {}); stored.valid(); stored.next()) {
    if (decode_receipt(stored.value()).log_end > log_end) changes.erase(family_, stored.key());
  }
  db_->commit_log().commit(changes);
}

}  // namespace orderbase::embedded
