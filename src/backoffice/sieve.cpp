#include "backoffice/sieve.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace orderbase::backoffice {

Sieve::Sieve(sql::Connection& db, std::string terms, OrderId start, bool ascending,
             std::size_t memory_bytes)
    : db_(db),
      terms_(std::move(terms)),
      start_(start),
      ascending_(ascending),
      capacity_(memory_bytes / (4 * sizeof(OrderId))),
      rows_(open(ascending ? ">=" : "<=")) {}

bool Sieve::advance() {
  if (found_.size() >= capacity_) return false;
  while (!rows_.step()) {
    if (std::exchange(has_wrapped_, true)) return true;
    rows_ = open(ascending_ ? "<" : ">");
  }
  found_.push_back(rows_.integer(0));
  return false;
}

bool Sieve::rules_out(OrderId id) const {
  const auto next = std::ranges::lower_bound(found_, distance_to(id), {},
                                             [this](OrderId one) { return distance_to(one); });
  return next != found_.end() && *next != id;
}

sql::Statement Sieve::open(const char* comparison) const {
  sql::Statement rows =
      db_.prepare(fmt::format("SELECT rowid FROM terms(?) WHERE rowid {} ? ORDER BY rowid {}",
                              comparison, ascending_ ? "ASC" : "DESC"));
  rows.with(terms_, start_);
  return rows;
}

}  // namespace orderbase::backoffice
