#include "store/embedded/log/log.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "kv/local_writer.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

Page load_open_page(kv::Database& db, Position first_position) {
  const std::optional<std::string> stored =
      db.get(db.family(kv::Usage::kSmall, kStateFamily), kOpenPageKey);
  if (!stored) return {first_position / kPageRecords + 1, ""};
  ByteReader in(*stored);
  const std::uint64_t number = in.fixed();
  return {number, std::string(in.rest())};
}

void put_skip(kv::WriteBatch& changes, const LogStorage& storage, PageRange skipped) {
  changes.put(storage.state, fixed_key(kSkipPrefix, skipped.end), page_key(skipped.first));
}

}  // namespace

LostPages::LostPages(PageRange lost)
    : std::runtime_error(fmt::format("the log has lost the orders in its pages {} to {}, as when a "
                                     ".log file in the rocksdb folder is cut or removed",
                                     lost.first, lost.end - 1)),
      pages(lost) {}

LogStorage::LogStorage(kv::Database& database, std::size_t cache_bytes)
    : db(database),
      pages(db.family(kv::Usage::kSequential, kLogFamily)),
      state(db.family(kv::Usage::kSmall, kStateFamily)),
      cache(cache_bytes),
      dictionaries(db) {
  count_new_erasures();
}

void LogStorage::count_new_erasures() {
  kv::Range uncounted = kv::Range::with_prefix(kErasingPrefix);
  uncounted.from = fixed_key(kErasingPrefix, counted_erasures_end + 1);
  for (auto marker = db.scan(state, std::move(uncounted)); marker.valid(); marker.next()) {
    ++unfinished_erasures;
    counted_erasures_end = ByteReader(marker.key().substr(kErasingPrefix.size())).fixed();
  }
}

Position stored_log_end(kv::Database& db) {
  return load_open_page(db, 0).end();
}

Page LogStorage::read_page(std::uint64_t number) const {
  std::optional<std::string> bytes = db.get(pages, page_key(number));
  if (!bytes) check_skipped({number, number + 1});
  return {number, std::move(bytes).value_or("")};
}

void LogStorage::check_skipped(PageRange missing) const {
  if (missing.first == missing.end) return;
  kv::Range later = kv::Range::with_prefix(kSkipPrefix);
  later.from = fixed_key(kSkipPrefix, missing.end);
  const kv::Cursor skip = db.scan(state, std::move(later));
  const bool is_skipped = skip.valid() && ByteReader(skip.value()).fixed() <= missing.first;
  // A scan can miss a page in a damaged file. A point lookup finds it, or names the file.
  if (db.get(pages, page_key(missing.first)) || !is_skipped) throw LostPages(missing);
}

LogView::LogView(LogStorage& storage, Page open_page)
    : storage_(&storage), recent_{std::move(open_page)} {}

std::optional<Record> LogView::find(Position position) const {
  if (position < kPageRecords || position >= end()) return std::nullopt;
  const std::string bytes = record_bytes(position);
  if (bytes.empty()) return std::nullopt;
  return decode_record(bytes, position, dictionaries());
}

Record LogView::at(Position position) const {
  std::optional<Record> record = find(position);
  if (!record) throw MalformedBytes(fmt::format("the log has no record at {}", position));
  return std::move(*record);
}

std::string LogView::record_bytes(Position position) const {
  const std::uint64_t number = position / kPageRecords;
  const std::size_t index = position % kPageRecords;
  if (number >= recent_.front().number()) {
    const Page& page = *std::ranges::lower_bound(recent_, number, {}, &Page::number);
    return std::string(page.number() == number ? page.record(index) : "");
  }
  if (std::optional<std::string> cached = storage_->cache.record(position))
    return *std::move(cached);
  const Page page = storage_->read_page(number);
  storage_->cache.insert(page);
  return std::string(page.record(index));
}

void LogView::scan(Position from, const Visitor& visit) const {
  const std::uint64_t first_recent = recent_.front().number();
  if (std::uint64_t expected = from / kPageRecords; expected < first_recent) {
    const kv::Range closed{page_key(expected), page_key(first_recent)};
    for (auto stored = storage_->db.scan(storage_->pages, closed); stored.valid(); stored.next()) {
      const Page page(ByteReader(stored.key()).fixed(), std::string(stored.value()));
      storage_->check_skipped({std::exchange(expected, page.number() + 1), page.number()});
      if (!scan_page(page, from, visit)) return;
    }
    storage_->check_skipped({expected, first_recent});
  }
  for (const Page& page : recent_) {
    if (!scan_page(page, from, visit)) return;
  }
}

bool LogView::scan_page(const Page& page, Position from, const Visitor& visit) const {
  for (std::size_t index = 0; index < page.size(); ++index) {
    const Position position = page.position(index);
    if (position < from) continue;
    if (!visit(decode_record(page.record(index), position, dictionaries()))) return false;
  }
  return true;
}

LogWriter::LogWriter(LogStorage& storage, std::size_t page_bytes, Position first_position)
    : storage_(storage),
      page_bytes_(page_bytes),
      pending_(storage, load_open_page(storage.db, first_position)),
      sealed_end_(pending_.end()) {}

void LogWriter::record_start() {
  kv::Database& db = storage_.db;
  if (db.get(storage_.state, kOpenPageKey) &&
      db.scan(storage_.state, kv::Range::with_prefix(kSkipPrefix)).valid()) {
    return;
  }
  kv::WriteBatch changes;
  put_skip(changes, storage_, {0, open_page().number()});
  db.local().write(changes);
}

void LogWriter::skip_lost_pages(PageRange lost) {
  kv::WriteBatch changes;
  put_skip(changes, storage_, {lost.first, lost.end + 1});
  changes.put(storage_.state, kOpenPageKey, page_key(lost.end + 1));
  storage_.db.commit_log().commit(changes);
}

void LogWriter::reload() {
  storage_.dictionaries.load_new(storage_.db);
  pending_ = LogView(storage_, load_open_page(storage_.db, 0));
  sealed_end_ = pending_.end();
  storage_.count_new_erasures();
}

LogView LogWriter::view() const {
  return {storage_, pending_.recent_.back()};
}

void LogWriter::append(Record& record, std::string_view known_items) {
  encoded_.clear();
  encode_record(encoded_, record, known_items, storage_.dictionaries);
  // A large record gets a page to itself, so that it slows no read of its neighbours.
  const std::size_t bytes = encoded_.size() + 2;  // with the length prefix of a small record
  const bool erases = record.previous && record.order.erased_version > record.fixed_before();
  // The purge thread rewrites an erased order's earlier records, and only in closed pages.
  if ((open_page().size() > 0 && open_page().bytes().size() + bytes > page_bytes_) ||
      (erases && *record.previous >= open_page().position(0))) {
    close_page();
  }
  if (record.is_restored) skip_past(sequence_of(record.order.id));
  record.position = open_page().end();
  record.stored_bytes = encoded_.size();
  if (!record.previous && !record.is_restored)
    record.order.id = make_order_id(record.position, record.order.buyer);
  open_page().append(encoded_);
  unsealed_bytes_ += encoded_.size();
  if (open_page().size() == kPageRecords || open_page().bytes().size() >= page_bytes_) close_page();
  if (erases) erasures_.push_back({record.position, *record.previous});
}

void LogWriter::close_page(std::uint64_t skipped_pages) {
  std::string room;
  room.reserve(page_bytes_);
  pending_.recent_.emplace_back(open_page().number() + 1 + skipped_pages, std::move(room));
}

// Spare pages are skipped too, so that the next restored orders do not each close a page.
void LogWriter::skip_past(Position position) {
  constexpr std::uint64_t kSparePages = 64;
  if (position < pending_.end()) return;
  close_page(position / kPageRecords - open_page().number() + kSparePages);
}

void LogWriter::truncate(Position position) {
  while (open_page().number() > position / kPageRecords) pending_.recent_.pop_back();
  open_page().truncate(position % kPageRecords);
  while (!erasures_.empty() && erasures_.back().position >= position) erasures_.pop_back();
}

void LogWriter::release_committed() {
  auto& recent = pending_.recent_;
  while (recent.front().number() < sealed_end_ / kPageRecords) recent.pop_front();
}

std::unique_ptr<kv::WriteBatch> LogWriter::seal() {
  release_committed();
  const std::size_t bytes = std::exchange(unsealed_bytes_, 0);
  if (std::exchange(sealed_end_, pending_.end()) == pending_.end()) return nullptr;

  auto changes = std::make_unique<kv::WriteBatch>(bytes + bytes / 8 + 4 * page_bytes_);
  if (!erasures_.empty()) {
    std::string marker;
    for (const Erasure& erasure : std::exchange(erasures_, {}))
      ByteWriter(marker).varint(erasure.previous);
    changes->put(storage_.state, fixed_key(kErasingPrefix, sealed_end_), marker);
    ++storage_.unfinished_erasures;
    storage_.counted_erasures_end = sealed_end_;
  }
  storage_.dictionaries.stage(*changes);
  changes->put(storage_.state, kOpenPageKey, page_key(open_page().number()) + open_page().bytes());
  const auto& recent = pending_.recent_;
  for (auto closed = recent.begin(); closed + 1 != recent.end(); ++closed) {
    changes->put(storage_.pages, page_key(closed->number()), closed->bytes());
    storage_.cache.insert(*closed);  // safe, since no reader asks for it before the commit
    const PageRange skipped{closed->number() + 1, (closed + 1)->number()};
    if (skipped.first != skipped.end) put_skip(*changes, storage_, skipped);
  }
  return changes;
}

}  // namespace orderbase::embedded
