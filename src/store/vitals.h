#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

// What a store counts about itself for an operator, since it was opened.
namespace orderbase {

// Upper bounds, in commands. One more bucket takes all that is larger.
inline constexpr auto kCommitSizeBounds =
    std::to_array<std::uint64_t>({1, 4, 16, 64, 256, 1024, 4096});

struct Vitals {
  std::array<std::uint64_t, kCommitSizeBounds.size() + 1> commits_by_size{};  // not cumulative
  std::uint64_t committed_commands = 0;
  std::uint64_t recoveries = 0;  // from a failure of the disk
};

// Safe from any thread.
class CommitSizes {
 public:
  void note(std::uint64_t commands) {
    ++commits_[std::ranges::lower_bound(kCommitSizeBounds, commands) - kCommitSizeBounds.begin()];
    commands_ += commands;
  }

  Vitals vitals() const {
    Vitals vitals{.committed_commands = commands_};
    std::ranges::copy(commits_, vitals.commits_by_size.begin());
    return vitals;
  }

 private:
  std::array<std::atomic<std::uint64_t>, kCommitSizeBounds.size() + 1> commits_{};
  std::atomic<std::uint64_t> commands_ = 0;
};

}  // namespace orderbase
