#include "backoffice/sieve.h"

#include <algorithm>
#include <utility>

namespace orderbase::backoffice {
namespace {

// Two sieves share the memory, and their lists grow by doubling.
std::size_t ids_in(std::size_t memory_bytes) {
  return memory_bytes / (8 * sizeof(OrderId));
}

}  // namespace

RangeSieve::RangeSieve(sql::Connection& db, Path path, std::size_t memory_bytes)
    : db_(db),
      path_(std::move(path)),
      capacity_(ids_in(memory_bytes)),
      rows_(path_.open(db, "id")) {}

std::optional<std::size_t> RangeSieve::advance() {
  constexpr int kIdsAStep = 64;
  for (int i = 0; i < kIdsAStep && !has_ended_; ++i) {
    has_ended_ = !rows_.step();
    if (has_ended_) {
      std::ranges::sort(found_);
    } else if (count_++ < capacity_) {
      found_.push_back(rows_.integer(0));
    }
  }
  return has_ended_ ? std::optional(count_) : std::nullopt;
}

bool RangeSieve::rules_out(OrderId id) {
  return has_ended_ && count_ == found_.size() && !std::ranges::binary_search(found_, id);
}

void RangeSieve::for_each(const std::function<void(const Order&)>& visit) {
  path_.for_each(db_, visit);
}

TermSieve::TermSieve(sql::Connection& db, const std::string& terms, OrderId start, bool ascending,
                     std::size_t memory_bytes, Reader read)
    : start_(start), capacity_(ids_in(memory_bytes)), read_(std::move(read)) {
  for (const bool ascends : {ascending, !ascending}) {
    sql::Statement rows =
        db.prepare(ascends ? "SELECT rowid FROM terms(?) WHERE rowid > ? ORDER BY rowid"
                           : "SELECT rowid FROM terms(?) WHERE rowid <= ? ORDER BY rowid DESC");
    rows.with(terms, start);
    sides_.push_back({ascends, std::move(rows)});
  }
}

std::optional<std::size_t> TermSieve::advance() {
  const auto open = std::ranges::find(sides_, false, &Side::has_ended);
  if (open == sides_.end()) return sides_[0].found.size() + sides_[1].found.size();
  step(*open);
  return std::nullopt;
}

bool TermSieve::rules_out(OrderId id) {
  Side& side = *std::ranges::find(sides_, id > start_, &Side::ascends);
  if (!side.has_passed(id)) step(side);
  return side.has_passed(id) &&
         !std::ranges::binary_search(side.found, id, [&side](OrderId one, OrderId other) {
           return side.precedes(one, other);
         });
}

void TermSieve::for_each(const std::function<void(const Order&)>& visit) {
  for (const Side& side : sides_) {
    for (const OrderId id : side.found) visit(read_(id));
  }
}

bool TermSieve::Side::has_passed(OrderId id) const {
  return has_ended || (!found.empty() && !precedes(found.back(), id));
}

void TermSieve::step(Side& side) const {
  if (sides_[0].found.size() + sides_[1].found.size() >= capacity_) return;
  side.has_ended = !side.rows.step();
  if (!side.has_ended) side.found.push_back(side.rows.integer(0));
}

}  // namespace orderbase::backoffice
