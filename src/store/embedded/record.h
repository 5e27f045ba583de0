#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "orders/order.h"
#include "store/embedded/page.h"
#include "store/embedded/vocabulary.h"

namespace orderbase::embedded {

// One version of an order, whole, as the log holds it. The position of an order's first record
// is the sequence number in its id, so an id leads to that record without a lookup.
struct Record {
  Order order;
  Position position = 0;
  std::optional<Position> previous;  // of the version before
};

// Appends the stored form, which leaves out the position and the id that follows from it.
void encode_record(std::string& bytes, const Record& record, Vocabulary& vocabulary);
Record decode_record(std::string_view bytes, Position position, const Vocabulary& vocabulary);

}  // namespace orderbase::embedded
