#include "store/embedded/backup/checkpoints.h"

#include <algorithm>
#include <condition_variable>
#include <fstream>
#include <set>

#include <fmt/core.h>

#include "base/identity.h"
#include "base/text.h"
#include "base/threads.h"

namespace orderbase::embedded {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kChunkBytes = std::uint64_t{2} << 20;
constexpr std::uint64_t kTableEndBytes = std::uint64_t{16} << 10;
constexpr std::size_t kMaxCheckpoints = 4;

}  // namespace

Checkpoints::Checkpoints(fs::path folder, std::chrono::milliseconds timeout)
    : folder_(std::move(folder)), timeout_(timeout) {
  remove("");
  expiry_thread_ = std::jthread([this](const std::stop_token& stop) { expire_idle(stop); });
}

Checkpoints::~Checkpoints() {
  remove("");
}

StoreImage Checkpoints::begin(kv::Database& db, Timestamp now) {
  StoreImage image{.id = fmt::format("{:016x}", random_number()), .at = now};
  const fs::path folder = folder_ / image.id;
  const std::scoped_lock lock(mutex_);
  // Evicts the stalest checkpoint, so that killed backups cannot block a new one.
  if (checkpoints_.size() == kMaxCheckpoints) {
    const auto stalest = std::ranges::min_element(
        checkpoints_, {}, [](const auto& one) { return one.second.read_at; });
    remove(checkpoints_.extract(stalest).key());
  }
  Checkpoint& checkpoint = checkpoints_[image.id];  // so that it expires even after a failure
  fs::create_directory(folder_);
  db.checkpoint(folder);
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const std::string name = file.path().filename();
    image.files.push_back({name, file.file_size(), identity_of(file, name)});
  }
  std::ranges::sort(image.files, {}, &StoreFile::name);
  checkpoint = {image.files, Time::now()};
  return image;
}

Result<std::string> Checkpoints::read(std::string_view id, std::string_view file,
                                      std::uint64_t offset) {
  std::unique_lock lock(mutex_);
  const auto checkpoint = checkpoints_.find(id);
  if (checkpoint == checkpoints_.end()) {
    return Error{ErrorCode::kNotFound,
                 "the store has given up this backup, because it was restarted, the backup was "
                 "silent for too long or several others have begun; run it again"};
  }
  if (!std::ranges::binary_search(checkpoint->second.files, file, {}, &StoreFile::name))
    return Error{ErrorCode::kNotFound, "the backup has no file " + excerpt(file)};
  checkpoint->second.read_at = Time::now();
  lock.unlock();
  return read_chunk(folder_ / id / file, offset);
}

void Checkpoints::end(std::string_view id) {
  const std::scoped_lock lock(mutex_);
  if (const auto checkpoint = checkpoints_.find(id); checkpoint != checkpoints_.end())
    remove(checkpoints_.extract(checkpoint).key());
}

bool Checkpoints::wait_for_current(const std::stop_token& stop) {
  const auto ids = [this] {
    const std::scoped_lock lock(mutex_);
    std::set<std::string> all;
    for (const auto& [id, checkpoint] : checkpoints_) all.insert(id);
    return all;
  };
  for (const std::string& id : ids()) {
    while (ids().contains(id))
      if (!pause_for(std::chrono::milliseconds(100), stop)) return false;
  }
  return true;
}

void Checkpoints::expire_idle(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, timeout_ / 4, [&stop] { return stop.stop_requested(); })) {
    std::erase_if(checkpoints_, [this](const auto& one) {
      const bool is_idle = Time::now() - one.second.read_at > timeout_;
      if (is_idle) remove(one.first);
      return is_idle;
    });
  }
}

void Checkpoints::remove(std::string_view id) const {
  // What cannot be removed now is removed at the next start.
  std::error_code ignored;
  fs::remove_all(folder_ / id, ignored);
}

std::string identity_of(const fs::path& file, std::string_view name) {
  const std::uint64_t size = fs::file_size(file);
  std::uint64_t hash = hash_of(name, size);
  for (std::uint64_t at = is_table_file(name) ? size - std::min(size, kTableEndBytes) : 0;
       at < size; at += kChunkBytes) {
    hash = hash_of(read_chunk(file, at), hash);
  }
  return fmt::format("{:016x}", hash);
}

bool is_table_file(std::string_view name) {
  return name.ends_with(".sst");
}

std::string read_chunk(const fs::path& file, std::uint64_t offset) {
  const std::uint64_t size = fs::file_size(file);
  std::string chunk(std::min(kChunkBytes, size - std::min(offset, size)), '\0');
  if (chunk.empty()) return chunk;
  std::ifstream in(file, std::ios::binary);
  if (in.seekg(static_cast<std::streamoff>(offset)).read(chunk.data(), std::ssize(chunk)))
    return chunk;
  throw std::system_error(errno, std::generic_category(), "cannot read " + file.string());
}

}  // namespace orderbase::embedded
