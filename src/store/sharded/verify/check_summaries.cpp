#include <algorithm>
#include <map>

#include "store/sharded/engine/engine.h"
#include "store/sharded/tables/tables.h"
#include "store/sharded/verify/verify.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kSummaryBytesPerStep = std::size_t{2} << 20;
constexpr std::size_t kPartiesPerStep = 200;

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

// What suggests that a party should have a row in kSummarized.
struct ExtentSigns {
  std::optional<Row> stored;
  bool has_holds = false;
  bool has_summaries = false;
};

// Returns the next parties that have any such sign, and sets where to resume.
std::map<std::string, ExtentSigns> next_summarized_parties(Session& session,
                                                           const CheckContext& context,
                                                           const Key& after, Findings& found) {
  std::vector<Query> scans{Scan{&kSummarized, context.range_after({}, after), kPartiesPerStep},
                           Scan{&kHolds, context.range_after({}, after), kPartiesPerStep}};
  for (const PartyIndex* index : kPartyIndexes) {
    scans.emplace_back(Scan{.table = index->summaries,
                            .range = context.range_after({1U}, after),
                            .limit = kPartiesPerStep,
                            .max_text_bytes = 0});
  }
  const std::vector<Rows> pages = session.read_all(scans);
  std::map<std::string, ExtentSigns> parties;
  for (std::size_t i = 0; i < pages.size(); ++i) {
    const std::size_t party_cell = i < 2 ? 0 : 1;
    for (const Row& row : pages[i]) {
      ExtentSigns& signs = parties[text_in(row[party_cell])];
      if (i == 0) signs.stored = row;
      signs.has_holds = signs.has_holds || i == 1;
      signs.has_summaries = signs.has_summaries || i >= 2;
    }
    found.rows_read += pages[i].size();
    if (pages[i].size() < kPartiesPerStep) continue;
    const Key last{pages[i].back()[party_cell]};
    found.resume_after = std::min(found.resume_after.value_or(last), last);
  }
  if (found.resume_after)
    parties.erase(parties.upper_bound(text_in(found.resume_after->front())), parties.end());
  return parties;
}

PartyExtents extents_of_summaries(Session& session, const std::string& party, Findings& found) {
  std::vector<SummaryTier> tiers;
  std::vector<Query> queries;
  for (const PartyIndex* index : kPartyIndexes) {
    for (std::size_t level = 1; level <= kLevels; ++level)
      queries.emplace_back(tiers.emplace_back(SummaryTier{index, level}).last(party, {}));
  }
  const std::vector<Rows> rows = session.read_all(queries);
  PartyExtents extents;
  for (std::size_t i = 0; i < tiers.size(); ++i) {
    if (rows[i].empty()) continue;
    SummaryExtent& extent = extents.by_index.at(tiers[i].index->number);
    extent = {tiers[i].level,
              std::max(extent.until, number_in(tiers[i].entry_key_of(rows[i][0])[0]))};
  }
  found.rows_read += queries.size();
  return extents;
}

void check_party_extents(Session& session, const std::string& party, const ExtentSigns& signs,
                         Findings& found) {
  PartyExtents extents;
  if (signs.has_summaries ||
      (signs.stored && PartyExtents::of(*signs.stored).by_index != extents.by_index))
    extents = extents_of_summaries(session, party, found);
  extents.has_holds = signs.has_holds;
  if (extents == PartyExtents()) {
    found.wrong.push_back({{party}, "follows from no summary"});
  } else if (signs.stored != extents.row(party)) {
    found.wrong.push_back({{party},
                           signs.stored ? "is not what the summaries say" : "is missing",
                           extents.row(party)});
  }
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
    Findings found;
    for (const auto& [party, signs] : next_summarized_parties(session, context, after, found))
      check_party_extents(session, party, signs, found);
    return found;
  });
}

}  // namespace orderbase::sharded
