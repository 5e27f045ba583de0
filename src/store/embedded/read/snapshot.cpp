#include "store/embedded/read/snapshot.h"

#include <fmt/core.h>

#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

// Visits the ids under a ref's prefix, for as long as the visitor returns true.
void scan_ids(const TablesView& tables, const std::string& prefix,
              const std::function<bool(OrderId)>& visit) {
  const auto visit_all = [&visit](std::string_view ids) {
    for (ByteReader in(ids); !in.at_end();) {
      if (!visit(in.varint())) return false;
    }
    return true;
  };
  for (auto stored = tables.stored().scan(Table::kRefs, kv::Range::with_prefix(prefix));
       stored.valid(); stored.next()) {
    if (!visit_all(stored.value())) return;
  }
  visit_all(tables.read_unflushed(Table::kRefGroups, prefix));
}

}  // namespace

std::optional<Record> StoreView::find(OrderId id) const {
  const std::string pointer = tables.read(Table::kPointers, pointer_key(id));
  if (pointer.empty()) {
    std::optional<Record> first = log.find(sequence_of(id));
    if (first && first->order.id != id) first.reset();
    return first;
  }
  Record latest = log.at(ByteReader(pointer).varint());
  if (latest.order.id != id)
    throw MalformedBytes(fmt::format("the pointer of order {} is wrong", id));
  return latest;
}

Record StoreView::latest(Record known) const {
  const std::string pointer = tables.read(Table::kPointers, pointer_key(known.order.id));
  if (pointer.empty() || ByteReader(pointer).varint() == known.position) return known;
  return at(known.order.id);
}

bool StoreView::is_erased_later(const Record& record) const {
  const std::string pointer = tables.read(Table::kPointers, pointer_key(record.order.id));
  if (pointer.empty() || ByteReader(pointer).varint() == record.position) return false;
  return at(record.order.id).order.erased_version > record.order.erased_version;
}

Record StoreView::at(OrderId id) const {
  std::optional<Record> record = find(id);
  if (!record) throw MalformedBytes(fmt::format("the index names order {}, which is missing", id));
  return std::move(*record);
}

std::optional<Record> StoreView::find_by_ref(std::string_view ref, std::string_view buyer,
                                             std::string_view seller) const {
  const std::string ids = tables.read(Table::kRefs, ref_key(ref_seed, ref, buyer, seller));
  for (ByteReader in(ids); !in.at_end();) {
    std::optional<Record> found = find(in.varint());
    if (found && found->order.ref == ref && found->order.buyer == buyer &&
        found->order.seller == seller) {
      return found;
    }
  }
  return std::nullopt;
}

std::optional<Record> StoreView::find_by_ref_and_seller(std::string_view ref,
                                                        std::string_view seller) const {
  std::optional<Record> found;
  scan_ids(tables, ref_prefix(ref_seed, ref), [&](OrderId id) {
    found = find(id);
    if (found && (found->order.ref != ref || found->order.seller != seller)) found.reset();
    return !found;
  });
  return found;
}

std::uint64_t StoreView::count_with_ref(std::string_view ref, std::uint64_t most) const {
  std::uint64_t count = 0;
  scan_ids(tables, ref_prefix(ref_seed, ref), [&](OrderId /*id*/) { return ++count < most; });
  return count;
}

void StoreView::for_each_with_ref(std::string_view ref,
                                  const std::function<void(const Record&)>& visit) const {
  scan_ids(tables, ref_prefix(ref_seed, ref), [&](OrderId id) {
    const std::optional<Record> found = find(id);
    if (found && found->order.ref == ref) visit(*found);
    return true;
  });
}

}  // namespace orderbase::embedded
