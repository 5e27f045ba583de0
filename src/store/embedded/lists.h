#pragma once

#include <vector>

#include "store/embedded/view.h"
#include "store/queries.h"

// Lists of orders and their counts, as OrderReader describes them.
namespace orderbase::embedded {

OrderPage list_orders(const View& view, const ListQuery& query);
std::vector<Count> count_orders(const View& view, const OrderFilter& filter, CountBy by);

}  // namespace orderbase::embedded
