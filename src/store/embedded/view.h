#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "store/embedded/log.h"
#include "store/embedded/tables.h"

namespace orderbase::embedded {

class RefFilter;

// The whole store at one moment. Reads throw kv::Failure or MalformedBytes.
struct View {
  const LogView& log;
  const TablesView& tables;
  std::uint64_t ref_seed;

  // The latest version of an order.
  std::optional<Record> find(OrderId id) const;
  // The same, given its first record.
  Record latest(Record first) const;
  // Whether a later record of the order erases this one's details.
  bool is_erased_later(const Record& record) const;
  // For an id that derived data names, where no order means damage.
  Record at(OrderId id) const;

  std::optional<Record> find_by_ref(std::string_view ref, std::string_view buyer,
                                    std::string_view seller) const;
  // Any one of them.
  std::optional<Record> find_by_ref_and_seller(std::string_view ref, std::string_view seller) const;
  // About how many orders have this ref, counting no further than `most`.
  std::uint64_t count_with_ref(std::string_view ref, std::uint64_t most) const;
  // Visits each order with this ref once, whoever its parties are.
  void for_each_with_ref(std::string_view ref,
                         const std::function<void(const Record&)>& visit) const;
};

// A view that owns its parts, as the writer publishes it after a commit.
struct Moment {
  LogView log;
  TablesView tables;
  std::uint64_t ref_seed;
  std::weak_ptr<const RefFilter> ref_filter;  // which goes on to later moments

  View view() const { return {log, tables, ref_seed}; }
};

}  // namespace orderbase::embedded
