// Batch, SortedFile, Range and Cursor: the means of writing to and reading from a Database.

#include <rocksdb/db.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/write_batch.h>

#include "kv/database.h"
#include "kv/status.h"

namespace orderbase::kv {

Batch::Batch(std::size_t expected_bytes)
    : changes_(std::make_unique<rocksdb::WriteBatch>(expected_bytes)) {}
Batch::~Batch() = default;

void Batch::put(const Family& family, std::string_view key, std::string_view value) {
  check(changes_->Put(family.get(), key, value));
}

void Batch::erase(const Family& family, std::string_view key) {
  check(changes_->Delete(family.get(), key));
}

void Batch::discard(const Family& family, const Range& range) {
  check(changes_->DeleteRange(family.get(), range.from, range.to));
}

SortedFile::SortedFile(Family family, std::string path,
                       std::unique_ptr<rocksdb::SstFileWriter> writer)
    : family_(std::move(family)), path_(std::move(path)), writer_(std::move(writer)) {}
SortedFile::SortedFile(SortedFile&& other) noexcept = default;
SortedFile::~SortedFile() = default;

void SortedFile::put(std::string_view key, std::string_view value) {
  check(writer_->Put(key, value));
}

void SortedFile::append(std::string_view key, std::string_view bytes) {
  check(writer_->Merge(key, bytes));
}

void SortedFile::erase(std::string_view key) {
  check(writer_->Delete(key));
}

Range Range::with_prefix(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  if (!end.empty()) end.back() = static_cast<char>(static_cast<std::uint8_t>(end.back()) + 1);
  return {std::string(prefix), std::move(end)};
}

// The iterator keeps pointers to the slices, so they must not move.
struct Cursor::Bounds {
  Bounds(rocksdb::DB& database, Family read, Range keys)
      : db(database), family(std::move(read)), range(std::move(keys)) {}

  rocksdb::DB& db;
  Family family;
  Range range;
  rocksdb::Slice lower{range.from};
  rocksdb::Slice upper{range.to};
};

Cursor::Cursor(rocksdb::DB& db, const Family& family, Range range, const Snapshot& snapshot)
    : bounds_(std::make_unique<Bounds>(db, family, std::move(range))) {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot.get();
  options.fill_cache = false;  // a long scan would push out what is worth keeping
  // RocksDB before 8.6.3 loses a failure while it looks for erased ranges, such as that of a file's
  // first block, and goes on without the rest of that level.
  options.ignore_range_deletions = true;
  options.iterate_lower_bound = &bounds_->lower;
  if (!bounds_->upper.empty()) options.iterate_upper_bound = &bounds_->upper;
  iterator_.reset(db.NewIterator(options, family.get()));
  iterator_->Seek(bounds_->lower);
}

Cursor::Cursor(Cursor&& other) noexcept = default;
Cursor::~Cursor() = default;

bool Cursor::valid() const {
  if (iterator_->Valid()) return true;
  if (iterator_->status().ok()) return false;
  fail_read(iterator_->status(), bounds_->db, bounds_->family, bounds_->range);
}

std::string_view Cursor::key() const {
  return iterator_->key().ToStringView();
}

std::string_view Cursor::value() const {
  return iterator_->value().ToStringView();
}

void Cursor::next() {
  iterator_->Next();
}

void Cursor::seek(std::string_view key) {
  iterator_->Seek(key);
}

}  // namespace orderbase::kv
