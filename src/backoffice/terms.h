#pragma once

#include <string>

#include "backoffice/queries.h"
#include "backoffice/snapshot.h"
#include "orders/order.h"

// The inverted index. It only narrows a search down: whoever uses it tests each order it finds.
namespace orderbase::backoffice {

// Returns a hash of each name and the trigrams of each word, separated by spaces.
std::string terms_of(const Order& order);

// An FTS5 query that every match of the filter satisfies. Empty if the index cannot help.
std::string terms_query(const Snapshot& snapshot, const Filter& filter);

}  // namespace orderbase::backoffice
