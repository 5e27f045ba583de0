#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "kv/commit_log.h"
#include "kv/database.h"
#include "orders/order.h"
#include "store/embedded/log/page.h"

namespace orderbase::embedded {

// What a batch with a ref leaves behind, to recognise and answer its repeats.
struct Receipt {
  std::uint64_t fingerprint = 0;
  Timestamp at = 0;
  Position log_end = 0;  // just after the batch
  std::vector<OrderId> ids;
};

// The committed receipts. They are keyed by day, so that a whole day expires in one deletion. A
// receipt is found on its own day and the next. Safe from any thread. Failures are thrown.
class ReceiptTable {
 public:
  explicit ReceiptTable(kv::Database& db);

  static bool has_expired(const Receipt& receipt, Timestamp now);
  std::optional<Receipt> find(std::string_view ref, Timestamp now) const;
  void stage(kv::WriteBatch& changes, std::string_view ref, const Receipt& receipt) const;

  // Frees the disk of the receipts that find() no longer sees. Returns whether there were any.
  bool drop_expired(Timestamp now, const std::stop_token& stop) const;
  // Removes the receipts of batches that were lost with the log's end, so they can be sent again.
  void drop_past(Position log_end) const;

 private:
  kv::Database* db_;
  kv::Family family_;
};

}  // namespace orderbase::embedded
