#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "kv/commit_log.h"
#include "store/embedded/folder/receipts.h"

namespace orderbase::embedded {

// Collects receipts for the next commit, and finds them before that is done. Only the writer thread
// uses it.
class ReceiptWriter {
 public:
  explicit ReceiptWriter(ReceiptTable table) : table_(std::move(table)) {}

  std::optional<Receipt> find(const std::string& ref, Timestamp now) const {
    for (const Receipts* receipts : {&unsealed_, &sealed_}) {
      const auto found = receipts->find(ref);
      if (found != receipts->end() && !ReceiptTable::has_expired(found->second, now))
        return found->second;
    }
    return table_.find(ref, now);
  }

  void add(std::string ref, Receipt receipt) {
    unsealed_bytes_ += ref.size() + sizeof(OrderId) * receipt.ids.size();
    unsealed_.insert_or_assign(std::move(ref), std::move(receipt));
  }

  std::size_t unsealed_bytes() const { return unsealed_bytes_; }

  // Adds the new receipts to `changes`, which it creates if it must. The previous changes must have
  // been committed.
  std::unique_ptr<kv::WriteBatch> seal(std::unique_ptr<kv::WriteBatch> changes) {
    sealed_ = std::exchange(unsealed_, {});
    unsealed_bytes_ = 0;
    if (!changes && !sealed_.empty()) changes = std::make_unique<kv::WriteBatch>();
    for (const auto& [ref, receipt] : sealed_) table_.stage(*changes, ref, receipt);
    return changes;
  }

 private:
  using Receipts = std::map<std::string, Receipt>;

  ReceiptTable table_;
  Receipts unsealed_;
  Receipts sealed_;  // those of the commit that may be under way
  std::size_t unsealed_bytes_ = 0;
};

}  // namespace orderbase::embedded
