#include "counters/harness/fixture.h"

#include <fmt/core.h>

#include "counters/requests.h"

namespace orderbase::counters {
namespace {

std::unique_ptr<TestStorage> storage_named([[maybe_unused]] const std::string& name) {
#ifdef ORDERBASE_REDIS
  if (name != "embedded") return redis_storage(name);
#endif
  return std::make_unique<EmbeddedStorage>();
}

}  // namespace

std::vector<std::string> storage_names() {
#ifdef ORDERBASE_REDIS
  return {"embedded", "single", "sentinel", "cluster"};
#else
  return {"embedded"};
#endif
}

Timestamp when(std::string_view text) {
  return must(parse_time_or_date(text, TimeZone(), "time"));
}

std::string describe(const RankedMember& member) {
  std::string line = fmt::format("{} {}", member.rank, member.member);
  for (const auto& [field, value] : member.fields) {
    const auto* text = std::get_if<std::string>(&value);
    line += text != nullptr ? fmt::format(" {}='{}'", field, *text)
                            : fmt::format(" {}={}", field, std::get<std::int64_t>(value));
  }
  return line;
}

Lines describe(const Top& top) {
  Lines lines;
  for (const auto& [member, value, rank] : top.members)
    lines.push_back(fmt::format("{} {} {}", rank, member, value));
  return lines;
}

Counters& CounterFixture::counters() {
  if (!counters_) {
    counters_ = std::make_unique<Counters>(
        must(storage_->open()), Options{retention, [this] { return now.load(); }, std::nullopt});
  }
  return *counters_;
}

std::string CounterFixture::write(Write write) {
  const Result<Outcome> outcome = counters().write_and_wait(std::move(write));
  if (!outcome) return fault_of(outcome);
  return *outcome == Outcome::kApplied ? "applied" : "repeated";
}

std::string CounterFixture::add(std::vector<Increment> increments, std::string ref) {
  return write(AddIncrements{std::move(increments), std::move(ref)});
}

std::string CounterFixture::change(std::string_view board, std::string_view members,
                                   std::string ref) {
  ChangeMembers changes =
      must(parse_member_changes(board, fmt::format(R"({{"members":[{}]}})", members)));
  changes.ref = std::move(ref);
  return write(std::move(changes));
}

std::int64_t CounterFixture::total(std::string_view name, std::string_view member) {
  return must(counters().total(name, member));
}

std::vector<std::int64_t> CounterFixture::values(const SeriesQuery& query) {
  std::vector<std::int64_t> found;
  for (const Point& point : must(counters().series(query))) found.push_back(point.value);
  return found;
}

Lines CounterFixture::top(std::string_view name, const Period& period, std::size_t limit) {
  return describe(must(counters().top(name, period, limit)));
}

Lines CounterFixture::page(std::string board, Sorting sorting, std::uint64_t offset,
                           std::size_t limit) {
  const BoardPage found =
      must(counters().page({std::move(board), std::move(sorting), offset, limit}));
  Lines lines;
  for (const RankedMember& member : found.members) lines.push_back(describe(member));
  return lines;
}

CounterContract::CounterContract() : CounterFixture(storage_named(GetParam())) {}

}  // namespace orderbase::counters
