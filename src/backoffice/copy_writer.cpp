#include "backoffice/copy_writer.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "backoffice/amount_key.h"
#include "backoffice/rollups.h"
#include "backoffice/row.h"
#include "backoffice/terms.h"

namespace orderbase::backoffice {
namespace {

constexpr std::uintmax_t kMaxLogBytes = std::uintmax_t{1} << 30;
constexpr std::size_t kMaxBytesAtOnce = std::size_t{1} << 20;

sql::Connection open_for_writing(const std::filesystem::path& file, std::size_t memory_bytes) {
  sql::Connection db(file, sql::Access::kWrite, memory_bytes / 4);
  // A power cut may undo the last commits, each with its cursor, which the feed then repeats.
  // Freed space is overwritten, since any order's details may be erased later.
  db.execute(
      "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; "
      "PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 134217728");
  db.execute(fmt::format("INSERT INTO terms (terms, rank) VALUES ('hashsize', {})",
                         std::min(memory_bytes / 16, std::size_t{16} << 20)));
  return db;
}

Order order_in(std::string_view body) {
  Order order;
  decode_body(body, order);
  return order;
}

bool is_older(const Order& order, const Order& than) {
  return than.supersedes(order) ||
         (!order.supersedes(than) && order.confirmed_at < than.confirmed_at);
}

}  // namespace

CopyWriter::CopyWriter(const std::filesystem::path& file, const Options& options)
    : file_(file),
      memory_bytes_(options.memory_bytes),
      max_unrolled_(options.unrolled_orders),
      db_(open_for_writing(file, memory_bytes_)),
      state_(CopyState::read(db_)),
      insert_(db_.prepare("INSERT OR IGNORE INTO orders VALUES (?, ?, ?, ?, ?)")),
      read_(db_.prepare("SELECT body FROM orders WHERE id = ?")),
      update_(
          db_.prepare("UPDATE OR FAIL orders SET symbol = ?, amount = ?, body = ? WHERE id = ?")),
      note_unrolled_(db_.prepare("INSERT OR IGNORE INTO unrolled VALUES (?, ?)")),
      add_terms_(db_.prepare("INSERT INTO terms (rowid, text) VALUES (?, ?)")),
      remove_terms_(db_.prepare("INSERT INTO terms (terms, rowid, text) VALUES ('delete', ?, ?)")),
      unrolled_(db_.integer_of("SELECT count(*) FROM unrolled")) {}

void CopyWriter::apply(ChangePage page) {
  begin();
  // FTS5 also flushes whenever an id is not above the one before.
  std::ranges::stable_sort(page.orders, {}, &Order::id);
  std::vector<Reindexing> reindexing;
  state_.damaged.insert(page.damaged.begin(), page.damaged.end());
  for (auto next = page.orders.cbegin(); next != page.orders.cend();) {
    const Order& order = *next++;
    if (next != page.orders.cend() && next->id == order.id && next->supersedes(order)) continue;
    state_.damaged.erase(order.id);
    if (order.created_at >= state_.kept_from) {
      store(order, reindexing);
    } else {
      state_.has_dropped = true;
      has_erased_ = has_erased_ || order.erased_version > 0;  // it may have been in the window once
    }
  }
  for (const Reindexing& change : reindexing) reindex(change);
  state_.cursor = std::move(page.next_cursor);
}

void CopyWriter::store(const Order& order, std::vector<Reindexing>& reindexing) {
  const std::string body = encode_body(order);
  const std::string amount = amount_key(order.amount);
  std::string before;
  if (insert_.with(order.id, order.created_at, order.symbol, amount, body).run()) {
    ++state_.orders;
  } else {
    if (read_.with(order.id).step()) before = read_.bytes(0);
    read_.reset();
    const Order stored = order_in(before);
    if (is_older(order, stored)) return;
    has_erased_ = has_erased_ || order.erased_version > stored.fixed_versions();
    update_.with(order.symbol, amount, body, order.id).run();
  }
  note_unrolled(order.id, before);
  if (!reindexing.empty() && reindexing.back().order->id == order.id) {
    reindexing.back().order = &order;
  } else {
    reindexing.push_back({&order, std::move(before)});
  }
}

// Every report reads the whole table `unrolled`, so a large order counts for more towards its
// limit.
void CopyWriter::note_unrolled(OrderId id, std::string_view counted) {
  if (note_unrolled_.with(id, counted).run()) unrolled_ += 1 + counted.size() / 1024;
}

void CopyWriter::reindex(const Reindexing& change) {
  const std::string terms = terms_of(*change.order);
  if (!change.body_before.empty()) {
    const std::string before = terms_of(order_in(change.body_before));
    if (before == terms) return;
    remove_terms_.with(change.order->id, before).run();
  }
  add_terms_.with(change.order->id, terms).run();
}

void CopyWriter::roll_up() {
  begin();
  RollupChanges changes(db_, {state_.offset}, memory_bytes_ / 4);
  sql::Statement rows =
      db_.prepare("SELECT counted, body FROM unrolled LEFT JOIN orders USING (id)");
  for (Order order; rows.step();) {
    for (const auto& [column, sign] : {std::pair(0, Sign::kMinus), std::pair(1, Sign::kPlus)}) {
      if (rows.bytes(column).empty()) continue;
      decode_body(rows.bytes(column), order);
      changes.add(order, sign);
    }
  }
  changes.write();
  db_.execute("DELETE FROM unrolled");
  unrolled_ = 0;
}

bool CopyWriter::drop_before(Timestamp time) {
  begin();
  state_.kept_from = std::max(state_.kept_from, time);
  sql::Statement oldest = db_.prepare(
      "SELECT id, body FROM orders WHERE id IN "
      "(SELECT id FROM orders WHERE created_at < ? ORDER BY created_at LIMIT 2000) ORDER BY id");
  std::vector<OrderId> ids;
  for (oldest.with(state_.kept_from); oldest.step();) {
    ids.push_back(oldest.integer(0));
    note_unrolled(ids.back(), oldest.bytes(1));
    remove_terms_.with(ids.back(), terms_of(order_in(oldest.bytes(1)))).run();
  }
  if (ids.empty()) return false;
  sql::Statement erase = db_.prepare("DELETE FROM orders WHERE id = ?");
  for (const OrderId id : ids) erase.with(id).run();
  state_.orders -= ids.size();
  state_.has_dropped = true;
  roll_up();  // a report looks for unrolled orders only where orders are
  return true;
}

void CopyWriter::commit(Timestamp current_at, const std::stop_token& stop) {
  begin();
  if (unrolled_ >= max_unrolled_ || has_erased_) roll_up();  // `unrolled` has the old bodies
  state_.current_at = current_at;
  state_.has_erased = state_.has_erased || has_erased_;
  state_.write(db_);
  db_.execute("COMMIT");
  has_begun_ = false;
  log_has_erased_ = std::exchange(has_erased_, false) || log_has_erased_;

  // Queries that overlap without a pause would let the log grow for ever, so this waits for them.
  std::error_code missing;
  const std::uintmax_t log_bytes = std::filesystem::file_size(file_.string() + "-wal", missing);
  for (bool is_busy = !missing && log_bytes > kMaxLogBytes; is_busy && !stop.stop_requested();)
    is_busy = db_.integer_of("PRAGMA wal_checkpoint(TRUNCATE)") != 0;
}

void CopyWriter::forget_erased() {
  if (log_has_erased_ && !has_begun_)
    log_has_erased_ = db_.integer_of("PRAGMA wal_checkpoint(TRUNCATE)") != 0;
}

std::vector<Order> CopyWriter::orders_from(OrderId first) {
  sql::Statement rows = db_.prepare("SELECT body FROM orders WHERE id >= ? ORDER BY id LIMIT 1000");
  rows.with(first);
  std::vector<Order> orders;
  for (std::size_t bytes = 0; bytes < kMaxBytesAtOnce && rows.step(); bytes += rows.bytes(0).size())
    orders.push_back(order_in(rows.bytes(0)));
  return orders;
}

void CopyWriter::take_over_from(const CopyState& other) {
  state_.cursor = other.cursor;
  state_.damaged = other.damaged;
  state_.kept_from = other.kept_from;
  state_.has_dropped = other.has_dropped || state_.has_dropped;
  commit(other.current_at, {});
  if (db_.integer_of("PRAGMA wal_checkpoint(TRUNCATE)") != 0)
    throw std::runtime_error("another program is reading " + file_.string());
}

void CopyWriter::begin() {
  if (!std::exchange(has_begun_, true)) db_.execute("BEGIN IMMEDIATE");
}

}  // namespace orderbase::backoffice
