#pragma once

#include <string>

#include "backoffice/queries.h"
#include "orders/order.h"

namespace orderbase::backoffice {

// What a filter means. Indexes and rollups are only quicker ways to the same answer.
class Matcher {
 public:
  // The filter must outlive it.
  explicit Matcher(const Filter& filter);

  bool matches(const Order& order) const;

 private:
  const Filter* filter_;
  std::string words_;
};

}  // namespace orderbase::backoffice
