#include "store/sharded/summary_writer.h"

#include <algorithm>
#include <memory>
#include <span>

#include "store/sharded/row_cursor.h"
#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

using Edit = SummaryWriter::Edit;

// The edits of one party's list or ledger, in order.
struct Edited {
  const Section* section;
  const std::string* party;
  Reach reach;  // before them
  std::vector<Edit> edits;
};

// Brings one level up to date, in a few round trips however many parties there are.
class LevelWriter {
 public:
  LevelWriter(Transaction& transaction, const Shape& shape, std::size_t level)
      : transaction_(&transaction), shape_(shape), level_(level) {}

  void write(const std::vector<Edited>& all) {
    for (const Edited& edited : all) {
      for (const Edit& edit : edited.edits) {
        const bool is_past_all =
            level_ > edited.reach.levels || number_in(edit.place[0]) > edited.reach.until;
        spots_.push_back({&edited, &edit, is_past_all});
      }
    }
    // Edits cluster, and a summary that is found for one often covers the next.
    for (const std::size_t stride : {64, 8, 1}) find_summaries(stride);
    for (auto first = spots_.begin(); first != spots_.end();) {
      const auto end = std::find_if(first, spots_.end(), [&](const Spot& spot) {
        return spot.edited != first->edited || spot.summary != first->summary;
      });
      apply({first, end});
      first = end;
    }
    recompute_gaps();
  }

 private:
  struct Spot {
    const Edited* edited;
    const Edit* edit;
    bool is_placed;
    const Row* summary = nullptr;  // the one over it, if it is not after the last
  };

  // From the end of the summary before `start`, up to `end`.
  struct Gap {
    const Edited* edited;
    Place start;
    Place end;
  };

  Tier tier_of(const Edited& edited) const { return {edited.section, level_}; }

  void find_summaries(std::size_t stride) {
    std::vector<std::size_t> asked;
    std::vector<Query> queries;
    for (std::size_t i = 0, passed = 0; i < spots_.size(); ++i) {
      const Spot& spot = spots_[i];
      if (i > 0 && (spots_[i - 1].is_placed || spots_[i - 1].edited != spot.edited)) passed = 0;
      if (spot.is_placed || passed++ % stride != 0) continue;
      asked.push_back(i);
      queries.emplace_back(tier_of(*spot.edited).first(*spot.edited->party, {spot.edit->place}));
    }
    if (queries.empty()) return;
    std::vector<Rows> found = transaction_->read_all(queries);
    for (std::size_t i = 0; i < asked.size(); ++i) place_from(asked[i], std::move(found[i]));
  }

  void place_from(std::size_t first, Rows found) {
    const Edited* edited = spots_[first].edited;
    const Tier tier = tier_of(*edited);
    const Place end = found.empty() ? Place() : tier.place_of(found.front());
    const Row* summary =
        found.empty() ? nullptr
                      : &summaries_.try_emplace({edited, end}, std::move(found[0])).first->second;
    for (Spot& spot : std::span(spots_).subspan(first)) {
      if (spot.is_placed || spot.edited != edited || (summary && spot.edit->place > end)) break;
      spot.is_placed = true;
      spot.summary = summary;
    }
  }

  // These are all under one summary, or after a party's last.
  void apply(std::span<const Spot> spots) {
    const auto [edited, first, is_placed, summary] = spots.front();
    const Edit* last_end = nullptr;
    bool recomputes = false;
    for (const Spot& spot : spots) {
      if (spot.edit->rank >= level_) last_end = spot.edit;
      recomputes = recomputes || spot.edit->recomputes;
    }
    if (summary == nullptr) {
      if (last_end != nullptr) gaps_.push_back({edited, first->place, last_end->place});
      return;
    }
    const Tier tier = tier_of(*edited);
    if (last_end != nullptr || recomputes)
      return gaps_.push_back({edited, first->place, tier.place_of(*summary)});
    std::optional<Tally> tally = parse_tally(text_in(summary->back()));
    if (!tally) return;
    for (const Spot& spot : spots) (*tally)[spot.edit->kind] += spot.edit->change;
    transaction_->put(tier.table(),
                      tier.summary(*edited->party, tier.place_of(*summary), tally, shape_));
  }

  void recompute_gaps() {
    constexpr std::size_t kGapsAtOnce = 16;
    for (std::span<const Gap> rest(gaps_); !rest.empty();) {
      const std::size_t count = std::min(rest.size(), kGapsAtOnce);
      recompute(rest.first(count));
      rest = rest.subspan(count);
    }
  }

  void recompute(std::span<const Gap> gaps) {
    std::vector<Query> queries;
    for (const auto& [edited, start, end] : gaps)
      queries.emplace_back(tier_of(*edited).last(*edited->party, excluding(start)));
    const std::vector<Rows> before = transaction_->read_all(queries);
    for (std::size_t i = 0; i < gaps.size(); ++i) {
      const Tier tier = tier_of(*gaps[i].edited);
      const Place after = before[i].empty() ? Place() : tier.place_of(before[i].front());
      queries[i] = tier.below().all(
          {tier.below().prefix(*gaps[i].edited->party), excluding(after), {gaps[i].end}});
    }
    std::vector<Rows> first_pages = transaction_->read_all(queries);
    for (std::size_t i = 0; i < gaps.size(); ++i) {
      const Tier tier = tier_of(*gaps[i].edited);
      Summarizer summarizer(tier, shape_);
      RowCursor rows(*transaction_, std::get<Scan>(queries[i]), std::move(first_pages[i]));
      while (const Row* row = rows.next()) {
        if (std::optional<Row> summary = summarizer.take(*row))
          transaction_->put(tier.table(), *std::move(summary));
      }
    }
  }

  Transaction* transaction_;
  Shape shape_;
  std::size_t level_;
  std::vector<Spot> spots_;
  std::map<std::pair<const Edited*, Place>, Row> summaries_;
  std::vector<Gap> gaps_;
};

Reach extended(Reach reach, const std::vector<Edit>& edits) {
  for (const Edit& edit : edits) {
    if (edit.rank == 0) continue;
    reach = {std::max(reach.levels, edit.rank), std::max(reach.until, number_in(edit.place[0]))};
  }
  return reach;
}

}  // namespace

Edit& SummaryWriter::edit_of(const Section& section, const Row& entry) {
  const Tier entries{&section, 0};
  return edits_[entries.party_of(entry)]
      .at(section.number)
      .emplace_back(Edit{.place = entries.place_of(entry)});
}

Edit& SummaryWriter::count(const Section& section, const Row& entry) {
  Edit& edit = edit_of(section, entry);
  edit.kind = section.kind_of(entry);
  edit.change = section.value_of(entry);
  return edit;
}

void SummaryWriter::add(const Section& section, Row entry) {
  Edit& edit = count(section, entry);
  edit.rank = rank_of(edit.place, shape_);
  transaction_->put(*section.entries, std::move(entry));
}

void SummaryWriter::replace(const Section& section, const Row& before, Row after) {
  Edit& removal = count(section, before);
  removal.change = -removal.change;
  count(section, after);
  transaction_->put(*section.entries, std::move(after));
}

void SummaryWriter::overwrite(const Section& section, Row entry) {
  Edit& edit = edit_of(section, entry);
  edit.rank = rank_of(edit.place, shape_);
  edit.recomputes = true;
  transaction_->put(*section.entries, std::move(entry));
}

void SummaryWriter::remove(const Section& section, const Key& key) {
  Edit& edit = edit_of(section, key);
  edit.recomputes = true;
  for (std::size_t level = rank_of(edit.place, shape_); level > 0; --level)
    transaction_->erase(*section.summaries, joined({level}, key));
  transaction_->erase(*section.entries, key);
}

void SummaryWriter::finish() {
  if (edits_.empty()) return;
  Lookup lookup{&kSummarized};
  for (const auto& [party, edits] : edits_) lookup.keys.push_back({party});
  std::map<std::string, Reaches> stored;
  for (const Row& row : transaction_->read(lookup)) stored[text_in(row[0])] = Reaches::of(row);

  std::vector<Edited> all;
  std::size_t levels = 0;
  for (auto& [party, by_section] : edits_) {
    const auto found = stored.find(party);
    const Reaches before = found == stored.end() ? Reaches() : found->second;
    Reaches after = before;
    for (const Section* section : {&kListSection, &kLedgerSection}) {
      std::vector<Edit>& edits = by_section.at(section->number);
      Reach& reach = after.by_section.at(section->number);
      reach = extended(reach, edits);
      if (reach.levels == 0) continue;
      std::erase_if(edits, [&](const Edit& one) { return number_in(one.place[0]) > reach.until; });
      std::ranges::sort(edits, std::less<>(), &Edit::place);
      levels = std::max(levels, reach.levels);
      all.push_back({section, &party, before.by_section.at(section->number), std::move(edits)});
    }
    if (after != before) transaction_->put(kSummarized, after.row(party));
  }
  for (std::size_t level = 1; level <= levels; ++level)
    LevelWriter(*transaction_, shape_, level).write(all);
}

}  // namespace orderbase::sharded
