#include <algorithm>
#include <map>

#include "store/sharded/inspection.h"
#include "store/sharded/row_cursor.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kBytesOfSummariesAStep = std::size_t{2} << 20;
constexpr std::size_t kPartiesAStep = 100;

// What one snapshot or transaction has found.
struct Findings {
  struct Wrong {
    Key key;
    std::string_view problem;
    std::optional<Row> expected;
  };

  std::vector<Wrong> wrong;
  std::size_t rows_read = 0;
  Onward onward;
};

template <typename Find>
Onward inspect_table(Inspection& inspection, Shard shard, const Table& table, const Find& find) {
  const Shards& shards = inspection.shards;
  if (inspection.party && shards.of_name(*inspection.party) != shard) return std::nullopt;
  Findings found = shards.read(shard, View::kSnapshot, find);
  if (inspection.repairs && !found.wrong.empty()) {
    found = shards.write(shard, [&](Transaction& transaction) {
      Findings locked = find(transaction);
      for (const auto& [key, problem, expected] : locked.wrong) {
        if (expected) transaction.put(table, *expected);
        if (!expected) transaction.erase(table, key);
      }
      transaction.commit();
      return locked;
    });
  }
  for (const auto& wrong : found.wrong)
    inspection.note(table, wrong.key, wrong.problem, inspection.repairs);
  inspection.rows_read += found.rows_read;
  return found.onward;
}

// It stops where a summary or a party ends, so that the next step starts a summary.
std::map<Key, Row> summarize(Session& session, const Tier& tier, const Shape& shape, Range range,
                             Findings& found) {
  const Tier below = tier.below();
  std::map<Key, Row> summaries;
  std::optional<std::string> party;
  Summarizer summarizer(tier, shape);
  std::size_t bytes = 0;
  RowCursor rows(session, below.all(std::move(range)));
  while (const Row* row = found.onward ? nullptr : rows.next()) {
    if (party != below.party_of(*row)) {
      if (bytes >= kBytesOfSummariesAStep) {
        found.onward = Key{*party};
        break;
      }
      party = below.party_of(*row);
      summarizer = Summarizer(tier, shape);
    }
    ++found.rows_read;
    bytes += size_of(*row);
    std::optional<Row> summary = summarizer.take(*row);
    if (!summary) continue;
    if (bytes >= kBytesOfSummariesAStep) found.onward = joined({*party}, below.place_of(*row));
    Key key = tier.table().key_of(*summary);
    summaries.emplace(std::move(key), *std::move(summary));
  }
  return summaries;
}

// An empty one only sends readers to the level below, so it is never wrong.
bool says_the_same(const Row& one, const Row& other) {
  return one == other || text_in(one.back()).empty() || text_in(other.back()).empty();
}

std::optional<std::string> next_summarized_party(Session& session, const Inspection& inspection,
                                                 const Key& after) {
  const Range first_level = inspection.range_after({1U}, after);
  const std::vector<Rows> firsts = session.read_all(std::array<Query, 3>{
      Scan{&kSummarized, inspection.range_after({}, after)},
      Scan{.table = &kListSummaries, .range = first_level, .max_text_bytes = 0},
      Scan{.table = &kLedgerSummaries, .range = first_level, .max_text_bytes = 0}});
  std::optional<std::string> party;
  for (std::size_t i = 0; i < firsts.size(); ++i) {
    for (const Row& row : firsts[i]) {
      const std::string& name = text_in(row[i == 0 ? 0 : 1]);
      party = std::min(party.value_or(name), name);
    }
  }
  return party;
}

void check_reach(Session& session, const std::string& party, Findings& found) {
  std::vector<Tier> tiers;
  std::vector<Query> queries;
  for (const Section* section : {&kListSection, &kLedgerSection}) {
    for (std::size_t level = 1; level <= kLevels; ++level)
      queries.emplace_back(tiers.emplace_back(Tier{section, level}).last(party, {}));
  }
  queries.emplace_back(Lookup{&kSummarized, {{party}}});
  const std::vector<Rows> rows = session.read_all(queries);
  Reaches reaches;
  for (std::size_t i = 0; i < tiers.size(); ++i) {
    if (rows[i].empty()) continue;
    Reach& reach = reaches.by_section.at(tiers[i].section->number);
    reach = {tiers[i].level, std::max(reach.until, number_in(tiers[i].place_of(rows[i][0])[0]))};
  }
  const Rows& stored = rows.back();
  if (reaches == Reaches()) {
    found.wrong.push_back({{party}, "follows from no summary"});
  } else if (stored != Rows{reaches.row(party)}) {
    found.wrong.push_back({{party},
                           stored.empty() ? "is missing" : "is not what the summaries say",
                           reaches.row(party)});
  }
  found.rows_read += queries.size();
}

}  // namespace

Onward inspect_summaries(Inspection& inspection, Shard shard, const Tier& tier, const Key& after) {
  return inspect_table(inspection, shard, tier.table(), [&](Session& session) {
    Findings found;
    std::map<Key, Row> expected =
        summarize(session, tier, inspection.shards.shape,
                  inspection.range_after(tier.below().prefix(), after), found);
    Range range = inspection.range_after(tier.prefix(), after);
    if (found.onward) range.to = {*found.onward};
    RowCursor stored(session, tier.all(std::move(range)));
    while (const Row* row = stored.next()) {
      const Key key = tier.table().key_of(*row);
      const auto match = expected.extract(key);
      if (match.empty()) {
        found.wrong.push_back({key, "follows from no entry"});
      } else if (!says_the_same(match.mapped(), *row)) {
        found.wrong.push_back({key, "is not what its entries say", match.mapped()});
      }
    }
    for (const auto& [key, row] : expected) found.wrong.push_back({key, "is missing", row});
    return found;
  });
}

Onward inspect_reaches(Inspection& inspection, Shard shard, const Key& after) {
  return inspect_table(inspection, shard, kSummarized, [&](Session& session) {
    Findings found{.onward = after};
    for (std::size_t i = 0; i < kPartiesAStep && found.onward; ++i) {
      const auto party = next_summarized_party(session, inspection, *found.onward);
      if (party) check_reach(session, *party, found);
      found.onward = party ? Onward(Key{*party}) : std::nullopt;
    }
    return found;
  });
}

}  // namespace orderbase::sharded
