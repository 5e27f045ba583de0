#include "kv/local_writer.h"

#include <stdexcept>

#include <fmt/core.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/write_batch.h>

#include "kv/impl.h"
#include "kv/status.h"

namespace orderbase::kv {
namespace {

void check_is_derived(Usage usage) {
  if (usage != Usage::kIngested && usage != Usage::kSummed)
    throw std::logic_error("primary data must be written through the commit log");
}

}  // namespace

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

Deletions::Deletions() : changes_(std::make_unique<rocksdb::WriteBatch>()) {}
Deletions::~Deletions() = default;

void Deletions::add(const Family& family, std::string_view key) {
  check(changes_->Delete(family.get(), key));
}

void Deletions::add_range(const Family& family, const Range& range) {
  check(changes_->DeleteRange(family.get(), range.from, range.to));
}

SortedFile LocalWriter::new_sorted_file(const Family& family) const {
  check_is_derived(usage_of(family->GetName()));
  return open_sorted_file(family);
}

void LocalWriter::drop_family(Usage usage, std::string_view name) const {
  check_is_derived(usage);
  const std::scoped_lock lock(impl_->families_mutex);
  const auto found = impl_->families.find(stored_name(usage, name));
  if (found == impl_->families.end()) return;
  impl_->write([&] { check(impl_->db->DropColumnFamily(found->second.get())); });
  impl_->families.erase(found);
}

SortedFile LocalWriter::open_sorted_file(const Family& family) const {
  const Usage usage =
      usage_of(family->GetName()) == Usage::kSummed ? Usage::kSummed : Usage::kIngested;
  rocksdb::Options options(impl_->tuning.database(), impl_->tuning.family(usage));
  if (usage == Usage::kIngested) options.compression = rocksdb::kNoCompression;  // soon merged
  auto writer = std::make_unique<rocksdb::SstFileWriter>(
      rocksdb::EnvOptions(options), options, family.get(), /*invalidate_page_cache=*/false);
  std::string path = impl_->staging / fmt::format("{}.sst", ++impl_->staged_files);
  check(writer->Open(path));
  return {family, std::move(path), std::move(writer)};
}

void LocalWriter::ingest(const std::vector<SortedFile>& files) const {
  std::vector<rocksdb::IngestExternalFileArg> arguments;
  for (const SortedFile& file : files) {
    check(file.writer_->Finish());
    rocksdb::IngestExternalFileArg& argument = arguments.emplace_back();
    argument.column_family = file.family_.get();
    argument.external_files = {file.path_};
    argument.options.move_files = true;
    argument.options.write_global_seqno = false;
  }
  // The files are derived from commits, which must not be lost while they stay.
  if (impl_->has_written_unsynced) impl_->write([&] { check(impl_->db->SyncWAL()); });
  const std::shared_lock no_checkpoint(impl_->ingesting);
  impl_->write([&] { check(impl_->db->IngestExternalFiles(arguments)); });
}

void LocalWriter::put_marker(const Family& family, std::string_view key,
                             std::string_view value) const {
  rocksdb::WriteBatch changes;
  check(changes.Put(family.get(), key, value));
  impl_->write_synced(changes);
}

void LocalWriter::erase(const Deletions& deletions) const {
  impl_->write_synced(*deletions.changes_);
}

void LocalWriter::write(const WriteBatch& batch) const {
  impl_->commit(batch);
}

void LocalWriter::write_unsynced(std::span<const Change> changes) const {
  constexpr std::size_t kBytesAroundAChange = 16;
  std::size_t bytes = 0;
  for (const Change& change : changes)
    bytes += kBytesAroundAChange + change.key.size() + change.value.value_or("").size();
  rocksdb::WriteBatch batch(bytes);
  Family family;
  const Change* before = nullptr;
  for (const Change& change : changes) {
    if (before == nullptr || change.usage != before->usage || change.family != before->family)
      family = impl_->family(change.usage, change.family);
    before = &change;
    check(change.value ? batch.Put(family.get(), change.key, *change.value)
                       : batch.Delete(family.get(), change.key));
  }
  impl_->has_written_unsynced = true;
  impl_->write([&] { check(impl_->db->Write({}, &batch)); });
}

// RocksDB rewrites each file that reaches the bottom level, to clear its sequence numbers. One file
// that spans all keys keeps the others off that level.
void LocalWriter::add_bottom_file(const Family& family) const {
  std::vector<SortedFile> files;
  SortedFile& file = files.emplace_back(open_sorted_file(family));
  file.put("", "");
  file.put(std::string(16, '\xff'), "");
  ingest(files);
}

}  // namespace orderbase::kv
