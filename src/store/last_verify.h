#pragma once

#include <optional>

#include "base/result.h"
#include "json/writer.h"
#include "store/meta.h"
#include "store/queries.h"

// The outcome of a store's latest verify of each kind, kept in its Meta.
namespace orderbase {

struct LastVerify {
  Timestamp at = 0;
  std::uint64_t orders = 0;
  std::uint64_t differences = 0;
  std::uint64_t repaired = 0;
};

struct Remembered {
  std::optional<LastVerify> last;
  Timestamp now = 0;
  std::uint64_t version = kMissingVersion;
};

// The differences of the other kinds add up, until a full one leaves none. A failure is only
// logged, because the report matters more than its record.
void remember_verify(Meta& meta, VerifyKind kind, const VerifyReport& report);
Result<Remembered> recall_verify(Meta& meta, VerifyKind kind);

void write_last_verify(json::Writer& out, const std::optional<LastVerify>& last);

}  // namespace orderbase
