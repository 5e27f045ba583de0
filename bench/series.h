#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "traffic.h"
#include "workloads.h"

// Sends a contender queries, and has the referee check samples of the answers.
namespace orderbase::bench {

// The numbers of connections to try.
inline constexpr auto kLadder = std::to_array<std::size_t>({1, 2, 4, 8, 16, 32, 64, 128, 256, 512});
inline constexpr std::size_t kUsualSamples = 10;

// The query at a position, the same whenever it is asked for.
using Series = std::function<Query(std::uint64_t position)>;

Traffic traffic_of(const Subject& subject, const Series& series);
Result<Measurement> best_rate(const Subject& subject, const Series& series,
                              std::span<const std::size_t> ladder, std::size_t samples);

}  // namespace orderbase::bench
