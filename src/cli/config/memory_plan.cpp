#include "cli/config/memory_plan.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "api/context/options.h"

namespace orderbase::cli {
namespace {

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr std::size_t kMinMemoryBytes = 128 * kMiB;
constexpr double kMaxMemoryBytes = 0x1p50;
// This covers code, stacks, connections and what the allocator keeps.
constexpr std::size_t kFixedBytes = 48 * kMiB;
// Request bodies, the commands parsed from them, and unsent replies each get one budget.
constexpr std::size_t kBodyBudgets = 3;
// A connection uses a tenth of this, or a third while it receives headers of the largest size.
constexpr std::size_t kBytesPerConnection = std::size_t{128} << 10;
constexpr std::size_t kMaxConnections = 10'000;
constexpr std::size_t kMaxRecentEntryBytes = 16 * kMiB;
// One read of a shared log, as the database's driver holds it and as entries.
constexpr std::size_t kLogReadBytes = 4 * kMiB;

struct Unit {
  std::string_view name;
  double bytes;
};

constexpr auto kUnits = std::to_array<Unit>({
    {"", 1},
    {"B", 1},  //
    {"K", 0x1p10},
    {"KiB", 0x1p10},
    {"KB", 1e3},  //
    {"M", 0x1p20},
    {"MiB", 0x1p20},
    {"MB", 1e6},  //
    {"G", 0x1p30},
    {"GiB", 0x1p30},
    {"GB", 1e9},  //
    {"T", 0x1p40},
    {"TiB", 0x1p40},
    {"TB", 1e12},
});

std::optional<std::size_t> parse_size(std::string_view text) {
  double count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  std::string_view name(end, text.end());
  if (name.starts_with(' ')) name.remove_prefix(1);
  const auto* unit =
      std::ranges::find_if(kUnits, [&](const Unit& one) { return boost::iequals(one.name, name); });
  if (error != std::errc() || unit == kUnits.end()) return std::nullopt;
  const double bytes = count * unit->bytes;
  if (bytes >= 0 && bytes <= kMaxMemoryBytes) return static_cast<std::size_t>(bytes);
  return std::nullopt;
}

}  // namespace

Result<MemoryPlan> MemoryPlan::parse(std::string_view size, std::string_view param) {
  const std::size_t bytes = parse_size(size).value_or(0);
  if (bytes < kMinMemoryBytes) {
    return invalid_parameter(
        param, fmt::format("must be a size of 128MiB or more, such as 512MiB or 2GiB, not {}",
                           excerpt(size)));
  }
  // The divisor is 7 because a body is copied up to six times on its way to disk.
  const std::size_t max_body = std::min(api::kMaxBodyBytes, (bytes / kMiB - 64) / 7 * kMiB);
  const std::size_t budget = std::max(max_body, bytes / 16);
  const std::size_t counters = bytes / 16;
  const std::size_t recent_entries = std::min(bytes / 32, kMaxRecentEntryBytes);
  return MemoryPlan{.total_bytes = bytes,
                    .max_connections = std::min(bytes / kBytesPerConnection, kMaxConnections),
                    .max_body_bytes = max_body,
                    .body_budget_bytes = budget,
                    .store_bytes = bytes - kBodyBudgets * budget - counters - kFixedBytes,
                    .counter_bytes = counters,
                    .backoffice_bytes = bytes / 8,
                    .kafka_bytes = bytes / 16,
                    .replica_bytes = recent_entries + kLogReadBytes,
                    .recent_entry_bytes = recent_entries,
                    .standalone_backoffice_bytes = bytes / 4,
                    .import_bytes = bytes / 8};
}

}  // namespace orderbase::cli
