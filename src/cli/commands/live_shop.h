#pragma once

#include <cstdint>

#include "base/result.h"
#include "client/client.h"
#include "generator/generator.h"

namespace orderbase::cli {

// Simulates a live shop: creates `count` orders at about `rate` a second. Each starts as pending,
// is updated a few seconds later, and is counted in counters and on a board.
Result<> simulate_live_shop(client::Client& server, const generator::Generator& generator,
                            std::uint64_t count, std::uint64_t rate);

}  // namespace orderbase::cli
