#include "store/embedded/checkpoints.h"

#include <algorithm>
#include <condition_variable>
#include <fstream>
#include <set>

#include <fmt/core.h>

#include "base/random.h"
#include "base/text.h"
#include "base/thread_pool.h"

namespace orderbase::embedded {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kPieceBytes = std::uint64_t{2} << 20;
constexpr std::uint64_t kTableEndBytes = std::uint64_t{16} << 10;
constexpr std::size_t kMaxCheckpoints = 4;

}  // namespace

Checkpoints::Checkpoints(fs::path folder, std::chrono::milliseconds patience)
    : folder_(std::move(folder)), patience_(patience) {
  remove("");
  watch_ = std::jthread([this](const std::stop_token& stop) { end_silent_ones(stop); });
}

Checkpoints::~Checkpoints() {
  remove("");
}

StoreImage Checkpoints::begin(kv::Database& db, Timestamp now) {
  StoreImage image{.id = fmt::format("{:016x}", random_number()), .at = now};
  const fs::path folder = folder_ / image.id;
  const std::scoped_lock lock(mutex_);
  // Backups that were killed must not keep out the next.
  if (held_.size() == kMaxCheckpoints) {
    const auto stalest =
        std::ranges::min_element(held_, {}, [](const auto& one) { return one.second.read_at; });
    remove(held_.extract(stalest).key());
  }
  Held& held = held_[image.id];  // from here on it is removed in time, whatever fails
  fs::create_directory(folder_);
  db.checkpoint(folder);
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    const std::string name = file.path().filename();
    image.files.push_back({name, file.file_size(), identity_of(file, name)});
  }
  std::ranges::sort(image.files, {}, &StoreFile::name);
  held = {image.files, Time::now()};
  return image;
}

Result<std::string> Checkpoints::read(std::string_view id, std::string_view file,
                                      std::uint64_t offset) {
  std::unique_lock lock(mutex_);
  const auto held = held_.find(id);
  if (held == held_.end()) {
    return Error{ErrorCode::kNotFound,
                 "the store has given up this backup, because it was restarted, the backup was "
                 "silent for too long or several others have begun; run it again"};
  }
  if (!std::ranges::binary_search(held->second.files, file, {}, &StoreFile::name))
    return Error{ErrorCode::kNotFound, "the backup has no file " + excerpt(file)};
  held->second.read_at = Time::now();
  lock.unlock();
  return read_piece(folder_ / id / file, offset);
}

void Checkpoints::end(std::string_view id) {
  const std::scoped_lock lock(mutex_);
  if (const auto held = held_.find(id); held != held_.end()) remove(held_.extract(held).key());
}

bool Checkpoints::outlive(const std::stop_token& stop) {
  const auto ids = [this] {
    const std::scoped_lock lock(mutex_);
    std::set<std::string> all;
    for (const auto& [id, held] : held_) all.insert(id);
    return all;
  };
  for (const std::string& id : ids()) {
    while (ids().contains(id))
      if (!pause_for(std::chrono::milliseconds(100), stop)) return false;
  }
  return true;
}

void Checkpoints::end_silent_ones(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  std::condition_variable_any never;
  while (!never.wait_for(lock, stop, patience_ / 4, [&stop] { return stop.stop_requested(); })) {
    std::erase_if(held_, [this](const auto& one) {
      const bool is_silent = Time::now() - one.second.read_at > patience_;
      if (is_silent) remove(one.first);
      return is_silent;
    });
  }
}

void Checkpoints::remove(std::string_view id) const {
  std::error_code stays_until_the_next_start;
  fs::remove_all(folder_ / id, stays_until_the_next_start);
}

std::string identity_of(const fs::path& file, std::string_view name) {
  const std::uint64_t size = fs::file_size(file);
  std::uint64_t hash = hash_of(name, size);
  for (std::uint64_t at = is_table_file(name) ? size - std::min(size, kTableEndBytes) : 0;
       at < size; at += kPieceBytes) {
    hash = hash_of(read_piece(file, at), hash);
  }
  return fmt::format("{:016x}", hash);
}

bool is_table_file(std::string_view name) {
  return name.ends_with(".sst");
}

std::string read_piece(const fs::path& file, std::uint64_t offset) {
  const std::uint64_t size = fs::file_size(file);
  std::string piece(std::min(kPieceBytes, size - std::min(offset, size)), '\0');
  if (piece.empty()) return piece;
  std::ifstream in(file, std::ios::binary);
  if (in.seekg(static_cast<std::streamoff>(offset)).read(piece.data(), std::ssize(piece)))
    return piece;
  throw std::system_error(errno, std::generic_category(), "cannot read " + file.string());
}

}  // namespace orderbase::embedded
