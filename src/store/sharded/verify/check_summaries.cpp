#include <algorithm>
#include <map>

#include "store/sharded/engine/engine.h"
#include "store/sharded/tables/tables.h"
#include "store/sharded/verify/verify.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kSummaryBytesPerStep = std::size_t{2} << 20;
constexpr std::size_t kPartiesPerStep = 100;

// The differences found in one snapshot or transaction.
struct Findings {
  struct Wrong {
    Key key;
    std::string_view problem;
    std::optional<Row> expected;
  };

  std::vector<Wrong> wrong;
  std::size_t rows_read = 0;
  ResumeKey resume_after;
};

template <typename Find>
ResumeKey check_table(CheckContext& context, Shard shard, const Table& table, const Find& find) {
  const Shards& shards = context.shards;
  if (context.party && shards.of_name(*context.party) != shard) return std::nullopt;
  Findings found = shards.read(shard, ReadMode::kSnapshot, find);
  if (context.repairs && !found.wrong.empty()) {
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
    context.note(table, wrong.key, wrong.problem, context.repairs);
  context.rows_read += found.rows_read;
  return found.resume_after;
}

// Computes the expected summaries. It stops only at the end of a summary or of a party, so that the
// next step can start with a new summary.
std::map<Key, Row> summarize(Session& session, const SummaryTier& tier, const SummaryShape& shape,
                             Range range, Findings& found) {
  const SummaryTier below = tier.below();
  std::map<Key, Row> summaries;
  std::optional<std::string> party;
  SummaryBuilder summary_builder(tier, shape);
  std::size_t bytes = 0;
  RowCursor rows(session, below.all(std::move(range)));
  while (const Row* row = found.resume_after ? nullptr : rows.next()) {
    if (party != below.party_of(*row)) {
      if (bytes >= kSummaryBytesPerStep) {
        found.resume_after = Key{*party};
        break;
      }
      party = below.party_of(*row);
      summary_builder = SummaryBuilder(tier, shape);
    }
    ++found.rows_read;
    bytes += size_of(*row);
    std::optional<Row> summary = summary_builder.take(*row);
    if (!summary) continue;
    if (bytes >= kSummaryBytesPerStep)
      found.resume_after = joined({*party}, below.entry_key_of(*row));
    Key key = tier.table().key_of(*summary);
    summaries.emplace(std::move(key), *std::move(summary));
  }
  return summaries;
}

// An empty summary only sends readers to the level below, so it is never wrong.
bool says_the_same(const Row& one, const Row& other) {
  return one == other || text_in(one.back()).empty() || text_in(other.back()).empty();
}

std::optional<std::string> next_summarized_party(Session& session, const CheckContext& context,
                                                 const Key& after) {
  const Range first_level = context.range_after({1U}, after);
  const std::vector<Rows> firsts = session.read_all(std::array<Query, 3>{
      Scan{&kSummarized, context.range_after({}, after)},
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

void check_party_extents(Session& session, const std::string& party, Findings& found) {
  std::vector<SummaryTier> tiers;
  std::vector<Query> queries;
  for (const PartyIndex* index : {&kListIndex, &kLedgerIndex}) {
    for (std::size_t level = 1; level <= kLevels; ++level)
      queries.emplace_back(tiers.emplace_back(SummaryTier{index, level}).last(party, {}));
  }
  queries.emplace_back(Lookup{&kSummarized, {{party}}});
  const std::vector<Rows> rows = session.read_all(queries);
  PartyExtents extents;
  for (std::size_t i = 0; i < tiers.size(); ++i) {
    if (rows[i].empty()) continue;
    SummaryExtent& extent = extents.by_index.at(tiers[i].index->number);
    extent = {tiers[i].level,
              std::max(extent.until, number_in(tiers[i].entry_key_of(rows[i][0])[0]))};
  }
  const Rows& stored = rows.back();
  if (extents == PartyExtents()) {
    found.wrong.push_back({{party}, "follows from no summary"});
  } else if (stored != Rows{extents.row(party)}) {
    found.wrong.push_back({{party},
                           stored.empty() ? "is missing" : "is not what the summaries say",
                           extents.row(party)});
  }
  found.rows_read += queries.size();
}

}  // namespace

ResumeKey check_summaries(CheckContext& context, Shard shard, const SummaryTier& tier,
                          const Key& after) {
  return check_table(context, shard, tier.table(), [&](Session& session) {
    Findings found;
    std::map<Key, Row> expected =
        summarize(session, tier, context.shards.shape,
                  context.range_after(tier.below().prefix(), after), found);
    Range range = context.range_after(tier.prefix(), after);
    if (found.resume_after) range.to = {*found.resume_after};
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

ResumeKey check_extents(CheckContext& context, Shard shard, const Key& after) {
  return check_table(context, shard, kSummarized, [&](Session& session) {
    Findings found{.resume_after = after};
    for (std::size_t i = 0; i < kPartiesPerStep && found.resume_after; ++i) {
      const auto party = next_summarized_party(session, context, *found.resume_after);
      if (party) check_party_extents(session, *party, found);
      found.resume_after = party ? ResumeKey(Key{*party}) : std::nullopt;
    }
    return found;
  });
}

}  // namespace orderbase::sharded
