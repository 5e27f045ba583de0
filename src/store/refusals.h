#pragma once

#include <cstddef>
#include <string_view>

#include "base/result.h"
#include "store/queries.h"

// What every store refuses, in the same words.
namespace orderbase {

// From this size on, a batch's admit_large_order is asked.
inline constexpr std::size_t kLargeOrderBytes = std::size_t{32} << 10;

Result<> check_has_subject(const OrderFilter& filter);
// Small commands about many large orders would take more time and memory than any request can.
Error too_many_large_orders();
// For a conflict with an order of the same atomic batch, which is never stored.
void disown_new_id(Error& error);

Error maintenance_is_running();
Error maintenance_was_stopped();

}  // namespace orderbase
