#pragma once

#include <cstdint>

#include "base/result.h"
#include "client/client.h"
#include "generator/generator.h"

namespace orderbase::cli {

// Plays a shop that is open now, at about `rate` orders a second until it has made `count`. Each is
// created pending and later moves on, and each is counted in counters and on a board.
Result<> play_live_shop(client::Client& server, const generator::Generator& generator,
                        std::uint64_t count, std::uint64_t rate);

}  // namespace orderbase::cli
