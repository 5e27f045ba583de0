#include "store/sharded/summary/summary_writer.h"

#include <algorithm>
#include <memory>
#include <span>

#include "store/sharded/engine/engine.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

using Edit = SummaryWriter::Edit;

// The edits of one party's entries in one index, in key order.
struct PartyEdits {
  const PartyIndex* index;
  const std::string* party;
  SummaryExtent extent;  // before the edits
  std::vector<Edit> edits;
};

// Updates one level of summaries, in a few round trips however many parties there are.
class LevelWriter {
 public:
  LevelWriter(Transaction& transaction, const SummaryShape& shape, std::size_t level)
      : transaction_(&transaction), shape_(shape), level_(level) {}

  void write(const std::vector<PartyEdits>& all) {
    for (const PartyEdits& party_edits : all) {
      for (const Edit& edit : party_edits.edits) {
        const bool is_past_all = level_ > party_edits.extent.levels ||
                                 number_in(edit.entry_key[0]) > party_edits.extent.until;
        targets_.push_back({&party_edits, &edit, is_past_all});
      }
    }
    // Neighbouring edits are often under the same summary, so look up every 64th edit first, then
    // every 8th of those that are left, and then the rest.
    for (const std::size_t stride : {64, 8, 1}) find_summaries(stride);
    for (auto first = targets_.begin(); first != targets_.end();) {
      const auto end = std::find_if(first, targets_.end(), [&](const EditTarget& target) {
        return target.party_edits != first->party_edits || target.summary != first->summary;
      });
      apply({first, end});
      first = end;
    }
    recompute_dirty_ranges();
  }

 private:
  // An edit, and the summary of this level that covers it.
  struct EditTarget {
    const PartyEdits* party_edits;
    const Edit* edit;
    bool is_resolved;
    const Row* summary = nullptr;  // null if the edit is after the party's last summary
  };

  // Summaries to rebuild: from the end of the last summary before `start`, up to `end`.
  struct DirtyRange {
    const PartyEdits* party_edits;
    EntryKey start;
    EntryKey end;
  };

  SummaryTier tier_of(const PartyEdits& party_edits) const { return {party_edits.index, level_}; }

  void find_summaries(std::size_t stride) {
    std::vector<std::size_t> asked;
    std::vector<Query> queries;
    for (std::size_t i = 0, passed = 0; i < targets_.size(); ++i) {
      const EditTarget& target = targets_[i];
      if (i > 0 &&
          (targets_[i - 1].is_resolved || targets_[i - 1].party_edits != target.party_edits))
        passed = 0;
      if (target.is_resolved || passed++ % stride != 0) continue;
      asked.push_back(i);
      queries.emplace_back(
          tier_of(*target.party_edits).first(*target.party_edits->party, {target.edit->entry_key}));
    }
    if (queries.empty()) return;
    std::vector<Rows> found = transaction_->read_all(queries);
    for (std::size_t i = 0; i < asked.size(); ++i) resolve_from(asked[i], std::move(found[i]));
  }

  void resolve_from(std::size_t first, Rows found) {
    const PartyEdits* party_edits = targets_[first].party_edits;
    const SummaryTier tier = tier_of(*party_edits);
    const EntryKey end = found.empty() ? EntryKey() : tier.entry_key_of(found.front());
    const Row* summary =
        found.empty()
            ? nullptr
            : &summaries_.try_emplace({party_edits, end}, std::move(found[0])).first->second;
    for (EditTarget& target : std::span(targets_).subspan(first)) {
      if (target.is_resolved || target.party_edits != party_edits ||
          (summary && target.edit->entry_key > end))
        break;
      target.is_resolved = true;
      target.summary = summary;
    }
  }

  // The targets are all under one summary, or all after the party's last summary.
  void apply(std::span<const EditTarget> targets) {
    const auto [party_edits, first, is_resolved, summary] = targets.front();
    const Edit* last_end = nullptr;
    bool recomputes = false;
    for (const EditTarget& target : targets) {
      if (target.edit->height >= level_) last_end = target.edit;
      recomputes = recomputes || target.edit->recomputes;
    }
    if (summary == nullptr) {
      if (last_end != nullptr)
        dirty_ranges_.push_back({party_edits, first->entry_key, last_end->entry_key});
      return;
    }
    const SummaryTier tier = tier_of(*party_edits);
    if (last_end != nullptr || recomputes)
      return dirty_ranges_.push_back({party_edits, first->entry_key, tier.entry_key_of(*summary)});
    std::optional<GroupTotals> totals = parse_totals(text_in(summary->back()));
    if (!totals) return;
    for (const EditTarget& target : targets) (*totals)[target.edit->group] += target.edit->change;
    transaction_->put(tier.table(), tier.summary(*party_edits->party, tier.entry_key_of(*summary),
                                                 totals, shape_));
  }

  void recompute_dirty_ranges() {
    constexpr std::size_t kRangesAtOnce = 16;
    for (std::span<const DirtyRange> rest(dirty_ranges_); !rest.empty();) {
      const std::size_t count = std::min(rest.size(), kRangesAtOnce);
      recompute(rest.first(count));
      rest = rest.subspan(count);
    }
  }

  void recompute(std::span<const DirtyRange> dirty) {
    std::vector<Query> queries;
    for (const auto& [party_edits, start, end] : dirty)
      queries.emplace_back(tier_of(*party_edits).last(*party_edits->party, excluding(start)));
    const std::vector<Rows> before = transaction_->read_all(queries);
    for (std::size_t i = 0; i < dirty.size(); ++i) {
      const SummaryTier tier = tier_of(*dirty[i].party_edits);
      const EntryKey after = before[i].empty() ? EntryKey() : tier.entry_key_of(before[i].front());
      queries[i] = tier.below().all(
          {tier.below().prefix(*dirty[i].party_edits->party), excluding(after), {dirty[i].end}});
    }
    std::vector<Rows> first_pages = transaction_->read_all(queries);
    for (std::size_t i = 0; i < dirty.size(); ++i) {
      const SummaryTier tier = tier_of(*dirty[i].party_edits);
      SummaryBuilder summary_builder(tier, shape_);
      RowCursor rows(*transaction_, std::get<Scan>(queries[i]), std::move(first_pages[i]));
      while (const Row* row = rows.next()) {
        if (std::optional<Row> summary = summary_builder.take(*row))
          transaction_->put(tier.table(), *std::move(summary));
      }
    }
  }

  Transaction* transaction_;
  SummaryShape shape_;
  std::size_t level_;
  std::vector<EditTarget> targets_;
  std::map<std::pair<const PartyEdits*, EntryKey>, Row> summaries_;
  std::vector<DirtyRange> dirty_ranges_;
};

SummaryExtent extended(SummaryExtent extent, const std::vector<Edit>& edits) {
  for (const Edit& edit : edits) {
    if (edit.height == 0) continue;
    extent = {std::max(extent.levels, edit.height),
              std::max(extent.until, number_in(edit.entry_key[0]))};
  }
  return extent;
}

}  // namespace

Edit& SummaryWriter::edit_of(const PartyIndex& index, const Row& entry) {
  const SummaryTier entries{&index, 0};
  return edits_[entries.party_of(entry)]
      .at(index.number)
      .emplace_back(Edit{.entry_key = entries.entry_key_of(entry)});
}

Edit& SummaryWriter::count(const PartyIndex& index, const Row& entry) {
  Edit& edit = edit_of(index, entry);
  edit.group = index.group_of(entry);
  edit.change = index.value_of(entry);
  return edit;
}

void SummaryWriter::add(const PartyIndex& index, Row entry) {
  Edit& edit = count(index, entry);
  edit.height = height_of(edit.entry_key, shape_);
  transaction_->put(*index.entries, std::move(entry));
}

void SummaryWriter::replace(const PartyIndex& index, const Row& before, Row after) {
  Edit& removal = count(index, before);
  removal.change = -removal.change;
  count(index, after);
  transaction_->put(*index.entries, std::move(after));
}

void SummaryWriter::overwrite(const PartyIndex& index, Row entry) {
  Edit& edit = edit_of(index, entry);
  edit.height = height_of(edit.entry_key, shape_);
  edit.recomputes = true;
  transaction_->put(*index.entries, std::move(entry));
}

void SummaryWriter::remove(const PartyIndex& index, const Key& key) {
  Edit& edit = edit_of(index, key);
  edit.recomputes = true;
  for (std::size_t level = height_of(edit.entry_key, shape_); level > 0; --level)
    transaction_->erase(*index.summaries, joined({level}, key));
  transaction_->erase(*index.entries, key);
}

void SummaryWriter::finish() {
  if (edits_.empty()) return;
  Lookup lookup{&kSummarized};
  for (const auto& [party, edits] : edits_) lookup.keys.push_back({party});
  std::map<std::string, PartyExtents> stored;
  for (const Row& row : transaction_->read(lookup)) stored[text_in(row[0])] = PartyExtents::of(row);

  std::vector<PartyEdits> all;
  std::size_t levels = 0;
  for (auto& [party, by_index] : edits_) {
    const auto found = stored.find(party);
    const PartyExtents before = found == stored.end() ? PartyExtents() : found->second;
    PartyExtents after = before;
    after.has_holds = before.has_holds || !by_index.at(kHoldIndex.number).empty();
    for (const PartyIndex* index : kPartyIndexes) {
      std::vector<Edit>& edits = by_index.at(index->number);
      SummaryExtent& extent = after.by_index.at(index->number);
      extent = extended(extent, edits);
      if (extent.levels == 0) continue;
      std::erase_if(edits,
                    [&](const Edit& one) { return number_in(one.entry_key[0]) > extent.until; });
      std::ranges::sort(edits, std::less<>(), &Edit::entry_key);
      levels = std::max(levels, extent.levels);
      all.push_back({index, &party, before.by_index.at(index->number), std::move(edits)});
    }
    if (after != before) transaction_->put(kSummarized, after.row(party));
  }
  for (std::size_t level = 1; level <= levels; ++level)
    LevelWriter(*transaction_, shape_, level).write(all);
}

}  // namespace orderbase::sharded
