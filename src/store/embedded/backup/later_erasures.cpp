#include "store/embedded/backup/later_erasures.h"

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "json/document.h"
#include "kv/commit_log.h"
#include "kv/local_writer.h"
#include "orders/erase.h"
#include "orders/fingerprint.h"
#include "store/embedded/backup/repository.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded::backup {
namespace {

// In the present folder only: the position of each order's last erasure, by id.
constexpr std::string_view kLastErasuresFamily = "last erasures";

bool is_erasure(const Record& record) {
  return record.previous && record.order.erased_version > record.fixed_before();
}

Result<> list_last_erasures(kv::Database& db, const LogView& log, Position fork,
                            const std::stop_token& stop) {
  log.scan(fork, [&](const Record& record) {
    if (is_erasure(record)) {
      const std::string id = fixed_key("", record.order.id);
      const std::string position = fixed_key("", record.position);
      db.local().write_unsynced(
          std::array{kv::Change{kv::Usage::kRandom, kLastErasuresFamily, id, position}});
    }
    return !stop.stop_requested();
  });
  return check_not_stopped(stop);
}

// The positions of an order's records, from `last` back to its latest one before the fork. None if
// it has no record before the fork.
std::vector<Position> positions_back_to(const LogView& log, Position last, Position fork) {
  std::vector<Position> positions{last};
  while (positions.back() >= fork) {
    const std::optional<Position> previous = log.at(positions.back()).previous;
    if (!previous) return {};
    if (*previous >= positions.back()) throw MalformedBytes("an order's records form a circle");
    positions.push_back(*previous);
  }
  return positions;
}

std::vector<std::string> detail_keys_of(const Order& order) {
  std::vector<std::string> keys;
  const auto add = [&keys](std::string_view detail) {
    if (detail.empty()) return;
    const json::Document document = json::Document::parse(detail).value();
    for (const json::Value member : document.root()) keys.emplace_back(member.key());
  };
  add(order.detail);
  for (const Item& item : order.items) add(item.detail);
  return keys;
}

// Whether an update surely changed details. An erasure has usually stripped both versions in the
// shared log, so this goes by whether anything else explains the update.
bool has_changed_details(const Order& before, const Order& after) {
  if (has_details(after) && !has_details(before)) return true;
  const bool is_explained =
      after.version() != before.version() + 1 || after.amount != before.amount ||
      after.hold != before.hold || after.expires_at != before.expires_at ||
      after.refunds.size() != before.refunds.size() || !same_items(after.items, before.items) ||
      !same_legs(after.legs, before.legs) || !same_tags(after.tags, before.tags);
  const bool is_first_change_of_content = after.original_terms && !before.original_terms;
  return !is_explained && (after.status() == before.status() || is_first_change_of_content);
}

void take_details(Order& order, const Order& erased) {
  Order stripped = erased;
  strip_details(stripped);
  order.detail = erased.detail;
  if (same_items(order.items, stripped.items)) order.items = erased.items;
}

// Returns the order with the details that the later erasures leave of it. If it came from the
// shared log, it may have been stripped of all. The values that an erasure kept then stand in for
// its own, unless they can be told to be newer.
Order without_erased_details(Order order, const LogView& log,
                             const std::vector<Position>& positions) {
  // Stripping would have dropped the fingerprint.
  const bool had_none = order.stays_erased || (order.fingerprint && !has_details(order));
  bool has_same_details = !had_none;
  Order before = order;
  strip_details(before);
  for (auto position = positions.rbegin() + 1; position != positions.rend(); ++position) {
    Record record = log.at(*position);
    if (!is_erasure(record)) {
      has_same_details = has_same_details && !has_changed_details(before, record.order);
    } else if (has_details(order)) {
      strip_details(order, detail_keys_of(record.order));
    } else if (has_same_details) {
      take_details(order, record.order);
    }
    before = std::move(record.order);
  }
  return order;
}

// It does not go through a store, which would apply today's time and lifecycle to the order.
Result<bool> append_erasure(LogWriter& log, const Record& stored, Order kept) {
  Decision decision = TRY(decide_erase(stored.order, {}));
  if (decision.effect == Effect::kUnchanged) return false;
  Record record{.order = std::move(decision.order),
                .previous = stored.position,
                .version_before = stored.order.version(),
                .before = PreviousState::of(stored.order)};
  record.order.detail = std::move(kept.detail);
  record.order.items = std::move(kept.items);
  record.order.stays_erased = !has_details(record.order);
  log.append(record, "");
  return true;
}

}  // namespace

Result<std::uint64_t> apply_later_erasures(const Folder& past, const Folder& present, Position fork,
                                           const std::stop_token& stop) {
  constexpr std::size_t kErasingCommitBytes = std::size_t{1} << 20;
  const LogView later = present.log_writer().view();
  TRY(list_last_erasures(*present.db, later, fork, stop));

  LogWriter log = past.log_writer();
  const auto commit = [&] {
    if (const std::unique_ptr<kv::WriteBatch> changes = log.seal())
      past.db->local().write(*changes);
  };
  std::uint64_t erased = 0;
  const kv::Family listed = present.db->family(kv::Usage::kRandom, kLastErasuresFamily);
  for (kv::Cursor last = present.db->scan(listed, {}); last.valid(); last.next()) {
    TRY(check_not_stopped(stop));
    const auto positions = positions_back_to(later, ByteReader(last.value()).fixed(), fork);
    if (positions.empty()) continue;
    const Record stored = log.pending().at(positions.back());
    Order kept = without_erased_details(stored.order, later, positions);
    if (TRY(append_erasure(log, stored, std::move(kept)))) ++erased;
    if (log.unsealed_bytes() >= kErasingCommitBytes) commit();
  }
  commit();
  return erased;
}

}  // namespace orderbase::embedded::backup
