#include "store/sharded/tables/journal.h"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "store/sharded/engine/engine.h"
#include "store/sharded/engine/rows.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

// A row has one line for each change. Its key is the position of its last change.
constexpr std::size_t kChangesPerRow = 256;

JournalMark mark_of(const Row& row) {
  return {static_cast<Timestamp>(number_in(row[1])), number_in(row[0])};
}

void append_slot(std::string& text, std::optional<Slot> slot) {
  text.append(1, '\t').append(slot ? std::to_string(*slot) : "-");
}

std::optional<Slot> take_slot(std::string_view& line) {
  const std::optional<std::uint64_t> slot = parse_unsigned(take_field(line));
  return slot ? std::optional<Slot>(*slot % kSlots) : std::nullopt;
}

std::vector<Shard> take_shards(std::string_view& line) {
  std::vector<Shard> shards;
  while (!line.empty()) {
    if (const auto shard = parse_unsigned(take_field(line))) shards.push_back(*shard);
  }
  return shards;
}

void add_row(const Row& row, std::uint64_t after_position, std::size_t limit, JournalPage& page) {
  std::string_view text = text_in(row[2]);
  JournalMark mark = mark_of(row);
  mark.position -= std::ranges::count(text, '\n');
  while (!text.empty() && page.changes.size() < limit) {
    std::string_view line = take_line(text);
    if (++mark.position == after_position) page.started_at = mark.at;
    if (mark.position <= after_position) continue;
    const std::uint64_t last =
        page.changes.empty() ? after_position : page.changes.back().mark.position;
    if (mark.position > last + 1) page.missing_until = mark.position - 1;
    const std::optional<OrderId> id = parse_unsigned(take_field(line));
    if (!id) page.missing_until = mark.position;
    page.changes.push_back(
        {id.value_or(0), take_slot(line), take_slot(line), take_shards(line), mark});
  }
}

}  // namespace

void append_changes(Transaction& transaction, std::span<Change> changes) {
  JournalMark& last = transaction.head().last_change;
  while (!changes.empty()) {
    const std::size_t count = std::min(changes.size(), kChangesPerRow);
    std::string text;
    last.at = std::max(last.at, transaction.now());
    for (Change& change : changes.first(count)) {
      change.mark = {last.at, ++last.position};
      text += std::to_string(change.id);
      append_slot(text, change.seller_slot);
      append_slot(text, change.ref_slot);
      for (const Shard shard : change.stub_shards)
        text.append(1, '\t').append(std::to_string(shard));
      text += '\n';
    }
    transaction.insert(kChanges,
                       {last.position, static_cast<std::uint64_t>(last.at), std::move(text)});
    changes = changes.subspan(count);
  }
}

JournalPage read_changes(Session& session, std::uint64_t after_position, std::size_t limit) {
  JournalPage page;
  const Range range{.from = {{after_position}}, .to = {{after_position + limit + kChangesPerRow}}};
  for (const Row& row : session.read(Scan{&kChanges, range, limit + 1}))
    add_row(row, after_position, limit, page);
  if (!page.changes.empty()) return page;
  // The range may be empty because its rows were erased, so look for the next row that exists.
  for (const Row& row : session.read(Scan{&kChanges, {.from = excluding({after_position})}}))
    add_row(row, after_position, limit, page);
  return page;
}

bool has_mark(Session& session, const JournalMark& mark) {
  if (mark.position == 0) return true;
  JournalPage page;
  for (const Row& row : session.read(Scan{&kChanges, {.from = {{mark.position}}}}))
    add_row(row, mark.position, 1, page);
  return page.started_at == mark.at;
}

JournalMark last_mark_before(Session& session, const JournalMark& lost) {
  RowCursor rows(session, {.table = &kChanges,
                           .range = {.to = {{lost.position}}},
                           .limit = 1000,
                           .is_descending = true,
                           .max_text_bytes = 0});
  while (const Row* row = rows.next()) {
    if (mark_of(*row) < lost) return mark_of(*row);
  }
  return {};
}

std::size_t erase_changes(Transaction& transaction, const JournalMark& until) {
  constexpr std::size_t kRowsAtOnce = 1000;
  Rows rows = transaction.read(Scan{.table = &kChanges,
                                    .range = {.to = {{until.position}}},
                                    .limit = kRowsAtOnce,
                                    .max_text_bytes = 0});
  std::erase_if(rows, [&until](const Row& row) { return mark_of(row).at > until.at; });
  if (!rows.empty()) rows.pop_back();
  for (const Row& row : rows) transaction.erase(kChanges, kChanges.key_of(row));
  return rows.size();
}

}  // namespace orderbase::sharded
