#include "orders/erase.h"

#include "json/objects.h"
#include "orders/fingerprint.h"
#include "orders/limits.h"
#include "orders/revision.h"
#include "orders/validate.h"

namespace orderbase {
namespace {

// Stripping only removes, so this tells whether it did.
std::size_t bytes_of_details(const Order& order) {
  std::size_t bytes = order.detail.size();
  for (const Item& item : order.items) bytes += item.detail.size();
  for (const Refund& refund : order.refunds) bytes += refund.reason.size();
  return bytes;
}

}  // namespace

bool has_details(const Order& order) {
  return bytes_of_details(order) > 0;
}

void strip_details(Order& order, std::span<const std::string> keep) {
  order.fingerprint.reset();
  order.detail = json::keep_members(order.detail, keep);
  Items stripped;
  for (Item item : order.items) {
    const std::string detail = json::keep_members(item.detail, keep);
    item.detail = detail;
    stripped.push_back(item);
  }
  order.items = std::move(stripped);
  for (Refund& refund : order.refunds) refund.reason.clear();
}

Result<Decision> decide_erase(Order stored, std::span<const std::string> keep) {
  if (stored.stays_erased) return Decision{Effect::kUnchanged, std::move(stored)};
  const std::size_t bytes_before = bytes_of_details(stored);
  const std::optional<std::uint64_t> terms = original_terms_of(stored);
  strip_details(stored, keep);
  const std::size_t bytes_kept = bytes_of_details(stored);
  if (stored.is_just_erased() && bytes_kept > 0 && bytes_kept == bytes_before)
    return Decision{Effect::kUnchanged, std::move(stored)};
  if (bytes_kept > 0 && stored.version() >= kMaxVersions) return too_many_versions();

  const Version& last = stored.history.back();
  stored.history.push_back(
      Version{.at = last.at, .status = last.status, .settled = last.settled, .holds = last.holds});
  if (bytes_kept > 0) TRY(check_money_size(stored, kMaxMoneyBytes));
  stored.original_terms = terms;
  stored.erased_version = stored.version();
  stored.stays_erased = bytes_kept == 0;
  return Decision{Effect::kUpdated, std::move(stored)};
}

}  // namespace orderbase
