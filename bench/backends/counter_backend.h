#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "measure/connection.h"

namespace orderbase::bench {

// An increment by one, at the current time.
struct Increment {
  std::string counter;
  std::string member;  // empty for none
};

struct Player {
  std::string name;
  std::uint64_t score;
  std::string city;
};

// A running server for counters and boards. Each answer is one row.
class CounterBackend {
 public:
  virtual ~CounterBackend() = default;

  virtual Result<std::string> version() = 0;
  virtual Result<std::unique_ptr<Connection>> connect() = 0;

  virtual Request count(std::span<const Increment> batch) const = 0;
  // Answered with numbers that add up to the total.
  virtual Request total(std::string_view counter) const = 0;

  virtual Request add(std::string_view board, std::span<const Player> players) const = 0;
  // Answered with a name and a score for each, from the highest score.
  virtual Request page(std::string_view board, std::uint64_t offset) const = 0;
  // Like page(), by a method that can sort on any field, if the backend has a separate one.
  virtual Request page_by_any_field(std::string_view board, std::uint64_t offset) const {
    return page(board, offset);
  }
  // Answered with the number of players that have a higher score.
  virtual Request rank(std::string_view board, std::string_view player) const = 0;
};

// Each keeps all its files in `folder`.
Result<std::unique_ptr<CounterBackend>> start_orderbase_counters(
    const std::filesystem::path& folder);
Result<std::unique_ptr<CounterBackend>> start_redis(const std::filesystem::path& folder);

}  // namespace orderbase::bench
