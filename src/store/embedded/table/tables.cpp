#include "store/embedded/table/tables.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <optional>

#include "kv/local_writer.h"

namespace orderbase::embedded {
namespace {

constexpr std::array<Table, kStoredTables> kTables = {Table::kRefs, Table::kPointers,
                                                      Table::kParties};

StoredTables open_tables(kv::Database& db, std::uint64_t generation) {
  StoredTables stored{.db = &db};
  for (std::size_t i = 0; i < kStoredTables; ++i) {
    stored.families[i] = db.family(kv::Usage::kIngested, family_name(kTables[i], generation));
  }
  // Refs can afford many runs, because nearly every lookup ends at the RefFilter.
  constexpr int kRunsOfRefs = 16;
  db.set_max_sorted_runs(stored.family(Table::kRefs), kRunsOfRefs);
  stored.snapshot = db.snapshot();
  return stored;
}

std::optional<kv::SortedFile> write_table(IndexMemtable& memtable, Table table,
                                          const StoredTables& stored) {
  std::optional<kv::SortedFile> file;
  memtable.for_each_sorted(table, [&](std::string_view key, const IndexMemtable::Value& value) {
    if (!file) file.emplace(stored.db->local().new_sorted_file(stored.family(table)));
    if (!value.replaces) return file->append(key, value.bytes);
    if (value.bytes.empty()) return file->erase(key);
    file->put(key, value.bytes);
  });
  return file;
}

StoredTables flush(std::shared_ptr<IndexMemtable> full, StoredTables stored) {
  const auto memtable = std::move(full);  // otherwise the future would keep it alive
  std::vector<kv::SortedFile> files;
  for (const Table table : kTables) {
    if (auto file = write_table(*memtable, table, stored)) files.push_back(std::move(*file));
  }
  if (!files.empty()) stored.db->local().ingest(files);
  stored.snapshot = stored.db->snapshot();
  return stored;
}

// The keys of one memtable's roots that a scan has yet to visit.
class UnflushedRoots {
 public:
  UnflushedRoots(IndexMemtable* memtable, Stamp stamp, const kv::Range& range) {
    if (memtable == nullptr) return;
    keys_ = memtable->roots(stamp);
    rest_ = {std::lower_bound(keys_->begin(), keys_->end(), range.from),
             std::lower_bound(keys_->begin(), keys_->end(), range.to)};
  }

  // The lower of `key` and the next key here.
  std::optional<std::string_view> lowest(std::optional<std::string_view> key) const {
    if (rest_.empty() || (key && *key <= rest_.front())) return key;
    return rest_.front();
  }

  // Moves past `key`, and returns whether it was here.
  bool pass(std::string_view key) {
    if (rest_.empty() || rest_.front() != key) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

 private:
  std::shared_ptr<const SortedKeys::List> keys_;
  std::span<const std::string_view> rest_;
};

}  // namespace

std::string StoredTables::read(Table table, std::string_view key) const {
  return db->get(family(table), key, snapshot).value_or("");
}

kv::Cursor StoredTables::scan(Table table, kv::Range range) const {
  return db->scan(family(table), std::move(range), snapshot);
}

std::string TablesView::read(Table table, std::string_view key) const {
  IndexMemtable::Value recent = read_memtables(table, key);
  if (recent.replaces) return std::move(recent.bytes);
  return stored_.read(table, key) + recent.bytes;
}

std::string TablesView::read_unflushed(Table table, std::string_view key) const {
  return read_memtables(table, key).bytes;
}

void TablesView::scan_roots(
    const kv::Range& range,
    const std::function<bool(std::string_view key, std::string root)>& visit) const {
  if (range.from >= range.to) return;
  UnflushedRoots active(active_.get(), stamp_, range);
  UnflushedRoots flushing(flushing_.get(), std::numeric_limits<Stamp>::max(), range);
  for (kv::Cursor stored = stored_.scan(Table::kParties, range);;) {
    const auto stored_key = stored.valid() ? std::optional(stored.key()) : std::nullopt;
    const std::optional<std::string_view> key = active.lowest(flushing.lowest(stored_key));
    if (!key) return;
    const bool is_active = active.pass(*key);
    const bool is_flushing = flushing.pass(*key);
    const bool is_stored = stored_key == key;
    IndexMemtable::Value root;
    if (is_active || is_flushing) root = read_memtables(Table::kParties, *key);
    if (is_stored && !root.replaces) root.bytes.insert(0, stored.value());
    if (!visit(*key, std::move(root.bytes))) return;
    if (is_stored) stored.next();
  }
}

IndexMemtable::Value TablesView::read_memtables(Table table, std::string_view key) const {
  IndexMemtable::Value newer = active_ ? active_->read(table, key, stamp_) : IndexMemtable::Value();
  if (newer.replaces || !flushing_) return newer;
  IndexMemtable::Value value = flushing_->read(table, key, std::numeric_limits<Stamp>::max());
  value.bytes += newer.bytes;
  return value;
}

Tables::Tables(kv::Database& db, std::uint64_t generation, std::size_t memtable_bytes)
    : pending_(open_tables(db, generation)) {
  pending_.active_ = std::make_shared<IndexMemtable>(memtable_bytes, pool_);
}

void Tables::drop_generations_except(kv::Database& db, std::uint64_t generation) {
  for (const std::string& name : db.family_names(kv::Usage::kIngested)) {
    const auto is_older_or_newer = [&](Table table) {
      const std::string current = family_name(table, generation);
      return name != current && name.starts_with(current.substr(0, current.find('.') + 1));
    };
    if (std::ranges::any_of(kTables, is_older_or_newer))
      db.local().drop_family(kv::Usage::kIngested, name);
  }
}

TablesView Tables::view() {
  TablesView view = pending_;
  has_been_viewed_ = true;
  forget_savepoints();
  return view;
}

void Tables::put(Table table, std::string_view key, std::string_view value) {
  pending_.active_->add(table, key, value, /*replaces=*/true, stamp_for_change());
}

IndexMemtable::KeyStats Tables::append(Table table, std::string_view key, std::string_view bytes) {
  return pending_.active_->add(table, key, bytes, /*replaces=*/false, stamp_for_change());
}

// Only a change takes a new stamp, so a memtable fills long before the stamps run out.
Stamp Tables::stamp_for_change() {
  if (std::exchange(has_been_viewed_, false)) ++pending_.stamp_;
  return pending_.stamp_;
}

std::size_t Tables::retained_bytes() const {
  std::size_t total = 0;
  for (const auto& [memtable, bytes] : flushed_) total += memtable.expired() ? 0 : bytes;
  return total;
}

std::size_t Tables::memory_bytes() const {
  return memtable_bytes() + (pending_.flushing_ ? pending_.flushing_->used_bytes() : 0) +
         retained_bytes() + pool_->spare_bytes();
}

std::shared_future<StoredTables> Tables::start_flush(std::size_t next_memtable_bytes) {
  finish_flush();
  pending_.flushing_ =
      std::exchange(pending_.active_, std::make_shared<IndexMemtable>(next_memtable_bytes, pool_));
  pending_.stamp_ = 0;
  flush_ = std::async(std::launch::async, flush, pending_.flushing_, pending_.stored_);
  return flush_;
}

void Tables::collect_flush() {
  using namespace std::chrono_literals;
  if (flush_.valid() && flush_.wait_for(0s) == std::future_status::ready) finish_flush();
}

void Tables::renew_snapshot() {
  if (!flush_.valid()) pending_.stored_.snapshot = pending_.stored_.db->snapshot();
}

void Tables::finish_flush() {
  if (!flush_.valid()) return;
  pending_.stored_ = flush_.get();
  std::erase_if(flushed_, [](const auto& flushed) { return flushed.first.expired(); });
  flushed_.emplace_back(pending_.flushing_, pending_.flushing_->used_bytes());
  pending_.flushing_.reset();
  flush_ = {};
}

}  // namespace orderbase::embedded
