#pragma once

#include <string>

#include "backoffice/queries.h"
#include "backoffice/snapshot.h"
#include "orders/order.h"

// The inverted index. It only narrows a search down: whoever uses it tests each order it finds.
namespace orderbase::backoffice {

// Parted by spaces: a hash of each name, and for each character of each word, it and the next two.
std::string terms_of(const Order& order);

// An FTS5 query that every match of the filter satisfies. Empty if the index cannot help.
std::string terms_query(const Snapshot& snapshot, const Filter& filter);

}  // namespace orderbase::backoffice
