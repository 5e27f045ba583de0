#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "json/writer.h"
#include "store/store.h"

// What surrounds a verify or a rebuild on any store: the JSON of its report, the record of the last
// verify, and the schedule that reads this record.
namespace orderbase {

// {"orders", "differences", "repaired", "examples": [{"what", "party", "description"}],
//  "totals": [{"symbol", "orders", "amount", "settled"}]}
void write_report(json::Writer& out, const VerifyReport& report);
Result<VerifyReport> parse_verify_report(std::string_view text);

// {"orders"}
void write_report(json::Writer& out, const RebuildReport& report);
Result<RebuildReport> parse_rebuild_report(std::string_view text);

inline constexpr std::string_view kLastVerifyPrefix = "verify/last/";

// The outcome of the latest verify of one kind, which is kept in the store's Meta.
struct LastVerify {
  Timestamp at = 0;
  std::uint64_t orders = 0;
  std::uint64_t differences = 0;
  std::uint64_t repaired = 0;
};

struct LastVerifyRecord {
  std::optional<LastVerify> last;
  Timestamp now = 0;  // the store's clock at the read
  std::uint64_t version = kMissingVersion;
};

// Incremental and continuous verifies add to their record's differences, until a full verify leaves
// none unrepaired. A failure to save is only logged, so that the caller still gets its report.
void save_last_verify(Meta& meta, VerifyKind kind, const VerifyReport& report);
Result<LastVerifyRecord> read_last_verify(Meta& meta, VerifyKind kind);

void write_last_verify(json::Writer& out, const std::optional<LastVerify>& last);

struct VerifySchedule {
  std::optional<Timestamp> full_every_ms;
  std::optional<Timestamp> incremental_every_ms;
  bool is_continuous = false;
  std::uint64_t rate = 0;  // limits full and incremental verifies
};

// Runs the verifies that are due, without repairs, until the threads are destroyed. The stored
// record decides what is due, so servers that share a store do not repeat each other's work.
std::vector<std::jthread> start_verifying(Store& store, const VerifySchedule& schedule);

}  // namespace orderbase
