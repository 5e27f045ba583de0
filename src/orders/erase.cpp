#include "orders/erase.h"

#include "orders/fingerprint.h"

namespace orderbase {

bool has_details(const Order& order) {
  bool found = !order.detail.empty();
  for (const Item& item : order.items) found = found || !item.detail.empty();
  return found;
}

void strip_details(Order& order) {
  order.fingerprint.reset();
  order.detail.clear();
  Items stripped;
  for (Item item : order.items) {
    item.detail = {};
    stripped.push_back(item);
  }
  order.items = std::move(stripped);
}

Decision decide_erase(Order stored) {
  if (stored.stays_erased) return {Effect::kUnchanged, std::move(stored)};
  stored.original_terms = original_terms_of(stored);
  strip_details(stored);
  stored.history.push_back(Version(stored.history.back()));
  stored.erased_version = stored.version();
  stored.stays_erased = true;
  return {Effect::kUpdated, std::move(stored)};
}

}  // namespace orderbase
