#include "replication/log_fixture.h"

#include <csignal>
#include <cstdlib>
#include <random>
#include <sstream>

#include <fmt/core.h>

#include "base/identity.h"
#include "replication/memory_log.h"
#include "store/mongodb/open.h"
#include "store/mysql/open.h"

namespace orderbase::replication {
namespace {

constexpr std::uint64_t kHighestBit = std::uint64_t{1} << 63;

// It repeats with a period that does not divide a part's size, so parts in a wrong order show.
std::string arbitrary_bytes(std::size_t size, std::uint64_t seed) {
  std::mt19937_64 numbers(seed);
  std::string bytes(std::min<std::size_t>(size, 4099), '\0');
  for (char& byte : bytes) byte = static_cast<char>(numbers());
  while (bytes.size() < size) bytes += bytes.substr(0, size - bytes.size());
  return bytes;
}

}  // namespace

std::vector<LogKind> log_databases(std::string_view prefix) {
  const char* text = std::getenv("ORDERBASE_TEST_LOGS");  // NOLINT(concurrency-mt-unsafe)
  std::istringstream words(text == nullptr ? "" : text);
  std::vector<LogKind> kinds;
  for (LogKind kind; words >> kind.name >> kind.url >> kind.admin_url;) {
    if (kind.name.starts_with(prefix)) kinds.push_back(kind);
  }
  return kinds;
}

std::string name_of_kind(const testing::TestParamInfo<LogKind>& info) {
  return info.param.name;
}

Entry test_entry(const EntryHead& before, std::size_t bytes, std::uint64_t variant) {
  const std::uint64_t position = before.position + 1;
  const EntryHead head{.position = position,
                       .tag = kHighestBit + (variant << 32) + position,
                       .previous = before.tag,
                       .epoch = kHighestBit + 1,
                       .leader = kHighestBit + 2,
                       .mark = kHighestBit + 3,
                       .total_bytes = kHighestBit + 4,
                       .at = -5};
  return {head, arbitrary_bytes(bytes, head.tag)};
}

Entry with_other_changes(const Entry& entry, std::size_t bytes, std::uint64_t variant) {
  return {entry.head, arbitrary_bytes(bytes, variant)};
}

LogFixture::LogFixture() : schema_(fmt::format("shop{:x}", random_number())) {
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  log_ = GetParam().url.empty() ? std::make_shared<MemoryLog>() : open();
}

std::shared_ptr<SharedLog> LogFixture::open(std::string_view options) {
  if (GetParam().url.empty()) return log_;
  const std::string url = with_schema(GetParam().url) + std::string(options);
  if (url.starts_with("mongodb")) return must(mongodb::open_shared_log(url, "url"));
  return must(mysql::open_shared_log(must(mysql::Location::parse(url, "url"))));
}

std::string LogFixture::with_schema(std::string url) const {
  constexpr std::string_view kMark = "NAME";
  return url.replace(url.find(kMark), kMark.size(), schema_);
}

std::vector<Entry> LogFixture::fill(const std::vector<std::size_t>& sizes) {
  must(log_->create(identity_));
  std::vector<Entry> entries;
  for (const std::size_t bytes : sizes) {
    entries.push_back(test_entry(entries.empty() ? origin_ : entries.back().head, bytes));
    EXPECT_TRUE(must(log_->append(entries.back()))) << "at position " << entries.size();
  }
  return entries;
}

testing::AssertionResult LogFixture::holds(const std::vector<Entry>& expected) {
  const std::uint64_t first = expected.empty() ? 1 : expected.front().head.position;
  std::size_t count = 0;
  for (std::vector<Entry> next; !(next = must(log_->read(first + count, 1 << 20))).empty();) {
    for (const Entry& entry : next) {
      if (count == expected.size() || entry.head != expected[count].head ||
          entry.changes != expected[count].changes)
        return testing::AssertionFailure() << "it differs at position " << first + count;
      ++count;
    }
  }
  if (count == expected.size()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it ends before position " << first + count;
}

void LogFixture::delete_all_trimmed() {
  ASSERT_TRUE(eventually([this] { return !must(log_->delete_trimmed()); }));
}

}  // namespace orderbase::replication
