#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "base/expectations.h"
#include "replication/shared_log.h"

namespace orderbase::replication {

// Where logs are kept. The URLs are empty for a MemoryLog, and otherwise as in log_servers.py.
struct LogKind {
  std::string name;
  std::string url;
  std::string admin_url;
};

// The databases of log_servers.py whose names start with `prefix`.
std::vector<LogKind> log_databases(std::string_view prefix = "");
std::string name_of_kind(const testing::TestParamInfo<LogKind>& info);
// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name
inline void PrintTo(const LogKind& kind, std::ostream* out) {
  *out << kind.name;
}

// More than a document or a default packet can take.
inline constexpr std::size_t kLargeEntryBytes = 17'000'000;

// All its numbers but the position use the highest bit. Equal arguments give equal entries.
Entry test_entry(const EntryHead& before, std::size_t bytes, std::uint64_t variant = 0);
Entry with_other_changes(const Entry& entry, std::size_t bytes, std::uint64_t variant = 1);

// Gives each test a schema of its own, in which the log has not been created.
class LogFixture : public testing::TestWithParam<LogKind> {
 protected:
  LogFixture();

  // As another server would open it. `options` go after the URL.
  std::shared_ptr<SharedLog> open(std::string_view options = "");
  std::string with_schema(std::string url) const;

  // Creates the log, and appends entries of these sizes.
  std::vector<Entry> fill(const std::vector<std::size_t>& sizes);
  // Reads to the end, and compares without printing the changes.
  testing::AssertionResult holds(const std::vector<Entry>& expected);
  void delete_all_trimmed();

  const LogIdentity identity_{
      .id = UINT64_MAX - 1, .secret = "it's \\ ? secret", .seed = UINT64_MAX};
  const EntryHead origin_ = EntryHead::origin_of(identity_.id);
  const std::string schema_;
  std::shared_ptr<SharedLog> log_;
};

}  // namespace orderbase::replication
