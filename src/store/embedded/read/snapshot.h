#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "orders/policy.h"
#include "store/embedded/log/log.h"
#include "store/embedded/table/tables.h"

// This folder answers queries and the change feed. Any thread may call it, with the latest
// StoreSnapshot. It writes nothing, never waits for the writer, and sees only committed records, so
// a crash cannot lose anything that it has returned.
namespace orderbase::embedded {

class RefFilter;

// A log and an index that agree with each other. Reads throw kv::Failure or MalformedBytes.
struct StoreView {
  const LogView& log;
  const TablesView& tables;
  std::uint64_t ref_seed;

  // The latest version of an order.
  std::optional<Record> find(OrderId id) const;
  // The same, given any of its records.
  Record latest(Record known) const;
  // Whether a later record of the order erases this one's details.
  bool is_erased_later(const Record& record) const;
  // Throws if there is no such order. Use it for ids that come from the index.
  Record at(OrderId id) const;

  std::optional<Record> find_by_ref(std::string_view ref, std::string_view buyer,
                                    std::string_view seller) const;
  // Returns any one of the matching orders.
  std::optional<Record> find_by_ref_and_seller(std::string_view ref, std::string_view seller) const;
  // About how many orders have this ref, counting no further than `most`.
  std::uint64_t count_with_ref(std::string_view ref, std::uint64_t most) const;
  // Visits each order with this ref once, whoever its parties are.
  void for_each_with_ref(std::string_view ref,
                         const std::function<void(const Record&)>& visit) const;
};

// The store as of one commit. The writer publishes one after each, and it never changes.
struct StoreSnapshot {
  LogView log;
  TablesView tables;
  std::uint64_t ref_seed;
  std::weak_ptr<const RefFilter> ref_filter;  // shared, so it also has later refs
  std::shared_ptr<const Policy> policy;
  std::size_t retained_bytes;  // of flushed memtables, by earlier snapshots

  StoreView view() const { return {log, tables, ref_seed}; }
};

}  // namespace orderbase::embedded
