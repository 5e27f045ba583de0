#include "backoffice/prefilter.h"

#include <algorithm>
#include <utility>

namespace orderbase::backoffice {
namespace {

// Two prefilters share the memory, and their lists grow by doubling.
std::size_t ids_in(std::size_t memory_bytes) {
  return memory_bytes / (8 * sizeof(OrderId));
}

}  // namespace

RangePrefilter::RangePrefilter(sql::Connection& db, AccessPath path, std::size_t memory_bytes)
    : db_(db),
      path_(std::move(path)),
      capacity_(ids_in(memory_bytes)),
      rows_(path_.open(db, "id")) {}

std::optional<std::size_t> RangePrefilter::advance() {
  constexpr int kIdsPerStep = 64;
  for (int i = 0; i < kIdsPerStep && !has_ended_; ++i) {
    has_ended_ = !rows_.step();
    if (has_ended_) {
      std::ranges::sort(found_);
    } else if (count_++ < capacity_) {
      found_.push_back(rows_.integer(0));
    }
  }
  return has_ended_ ? std::optional(count_) : std::nullopt;
}

bool RangePrefilter::rules_out(OrderId id) {
  return has_ended_ && count_ == found_.size() && !std::ranges::binary_search(found_, id);
}

void RangePrefilter::for_each(const std::function<void(const Order&)>& visit) {
  path_.for_each(db_, visit);
}

TermPrefilter::TermPrefilter(sql::Connection& db, const std::string& terms, OrderId start,
                             bool ascending, std::size_t memory_bytes, Reader read)
    : start_(start), capacity_(ids_in(memory_bytes)), read_(std::move(read)) {
  for (const bool ascends : {ascending, !ascending}) {
    sql::Statement rows =
        db.prepare(ascends ? "SELECT rowid FROM terms(?) WHERE rowid > ? ORDER BY rowid"
                           : "SELECT rowid FROM terms(?) WHERE rowid <= ? ORDER BY rowid DESC");
    rows.with(terms, start);
    halves_.push_back({ascends, std::move(rows)});
  }
}

std::optional<std::size_t> TermPrefilter::advance() {
  const auto open = std::ranges::find(halves_, false, &HalfScan::has_ended);
  if (open == halves_.end()) return halves_[0].found.size() + halves_[1].found.size();
  step(*open);
  return std::nullopt;
}

bool TermPrefilter::rules_out(OrderId id) {
  HalfScan& half = *std::ranges::find(halves_, id > start_, &HalfScan::ascends);
  if (!half.has_passed(id)) step(half);
  return half.has_passed(id) &&
         !std::ranges::binary_search(half.found, id, [&half](OrderId one, OrderId other) {
           return half.precedes(one, other);
         });
}

void TermPrefilter::for_each(const std::function<void(const Order&)>& visit) {
  for (const HalfScan& half : halves_) {
    for (const OrderId id : half.found) visit(read_(id));
  }
}

bool TermPrefilter::HalfScan::has_passed(OrderId id) const {
  return has_ended || (!found.empty() && !precedes(found.back(), id));
}

void TermPrefilter::step(HalfScan& half) const {
  if (halves_[0].found.size() + halves_[1].found.size() >= capacity_) return;
  half.has_ended = !half.rows.step();
  if (!half.has_ended) half.found.push_back(half.rows.integer(0));
}

}  // namespace orderbase::backoffice
