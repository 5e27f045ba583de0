#include "backoffice/matcher.h"

#include "backoffice/words.h"

namespace orderbase::backoffice {
namespace {

bool has_sku(const Order& order, std::string_view sku) {
  for (const Item& item : order.items) {
    if (item.sku == sku) return true;
  }
  return false;
}

bool has_words(const Order& order, std::string_view wanted) {
  const std::string words = folded_words(order);
  bool has_all = true;
  for_each_word(wanted, [&](std::string_view word) {
    has_all = has_all && words.find(word) != std::string::npos;
  });
  return has_all;
}

}  // namespace

Matcher::Matcher(const Filter& filter) : filter_(&filter), words_(folded_words(filter.text)) {}

bool Matcher::matches(const Order& order) const {
  const Filter& filter = *filter_;
  return filter.OrderFilter::matches(order) &&
         (!filter.min_amount || order.amount >= *filter.min_amount) &&
         (!filter.max_amount || order.amount <= *filter.max_amount) &&
         (!filter.sku || has_sku(order, *filter.sku)) &&
         (words_.empty() || has_words(order, words_));
}

}  // namespace orderbase::backoffice
