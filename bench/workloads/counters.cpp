#include "workloads/counters.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <random>
#include <vector>

#include <fmt/format.h>

#include "generator/random.h"
#include "measure/traffic.h"
#include "system/host.h"

namespace orderbase::bench {
namespace {

constexpr auto kCounterConnectionCounts = std::to_array<std::size_t>({1, 4, 16, 64, 256});
constexpr std::uint64_t kCounters = 1'000;
constexpr std::uint64_t kMembers = 100'000;
constexpr std::uint64_t kSmallBoard = 100;
constexpr std::size_t kPlayersPerRequest = 1'000;

Result<Row> ask(CounterBackend& backend, Request request) {
  return TRY(answer_to(TRY(backend.connect()), std::move(request))).at(0);
}

Result<> check_total(CounterBackend& backend, const std::string& counter, std::uint64_t sent) {
  const Row parts = TRY(ask(backend, backend.total(counter)));
  std::uint64_t total = 0;
  for (const std::string& part : parts) total += std::stoull(part);
  if (total == sent) return {};
  return failure(fmt::format("{} has counted {} of {} increments", counter, total, sent));
}

template <std::size_t kBatch, bool kHasMembers>
Result<Measurement> increments(CounterContext& context) {
  const auto batch_at = [](std::uint64_t position) {
    generator::Random random(kBatch, position);
    std::vector<Increment> batch(kBatch);
    for (Increment& increment : batch) {
      increment.counter = fmt::format("{}-{}-{}", kHasMembers ? "sales" : "views", kBatch,
                                      random.skewed(kCounters, 10));
      if (kHasMembers) increment.member = fmt::format("SKU-{}", random.skewed(kMembers, 100));
    }
    return batch;
  };
  CounterBackend& backend = context.backend;
  std::map<std::string, std::uint64_t> sent;
  Traffic traffic({
      .connect = [&] { return backend.connect(); },
      .prepare = [&](std::uint64_t position) { return backend.count(batch_at(position)); },
      .record_sent =
          [&](std::uint64_t position) {
            for (const Increment& increment : batch_at(position)) ++sent[increment.counter];
          },
  });
  Measurement measured = TRY(traffic.best_rate(kCounterConnectionCounts, context.duration, 1));
  for (const auto& [counter, count] : sent) TRY(check_total(backend, counter, count));
  measured.value *= kBatch;
  return measured;
}

// Players whose scores are 1 to `size`, in an order that has nothing to do with their names.
class Board {
 public:
  explicit Board(std::uint64_t size) : scores_(size), by_rank_(size) {
    std::iota(scores_.begin(), scores_.end(), 1);
    std::ranges::shuffle(scores_, std::mt19937_64(size));
    for (std::uint64_t player = 0; player < size; ++player)
      by_rank_[size - scores_[player]] = player;
  }

  std::uint64_t size() const { return scores_.size(); }
  std::string name() const { return fmt::format("board-{}", scores_.size()); }
  static std::string name_of(std::uint64_t player) { return fmt::format("player-{}", player); }
  std::uint64_t player_at(std::uint64_t offset) const { return by_rank_[offset]; }

  Result<> load(CounterContext& context) const {
    if (!context.loaded_boards.insert(scores_.size()).second) return {};
    std::vector<Player> players;
    for (std::uint64_t player = 0; player < scores_.size(); ++player) {
      players.push_back({name_of(player), scores_[player], fmt::format("city-{}", player % 997)});
      if (players.size() < kPlayersPerRequest && player + 1 < scores_.size()) continue;
      TRY(ask(context.backend, context.backend.add(name(), std::exchange(players, {}))));
    }
    return {};
  }

  Row page(std::uint64_t offset) const {
    Row row;
    for (std::uint64_t rank = offset; rank < offset + kPageSize; ++rank)
      row.insert(row.end(), {name_of(by_rank_[rank]), std::to_string(scores_.size() - rank)});
    return row;
  }

 private:
  std::vector<std::uint64_t> scores_;
  std::vector<std::uint64_t> by_rank_;
};

enum class BoardRead : std::uint8_t { kPage, kPageByAnyField, kRank };

Request request_for(const CounterBackend& backend, BoardRead read, const Board& board,
                    std::uint64_t offset) {
  if (read == BoardRead::kPage) return backend.page(board.name(), offset);
  if (read == BoardRead::kPageByAnyField) return backend.page_by_any_field(board.name(), offset);
  return backend.rank(board.name(), Board::name_of(board.player_at(offset)));
}

// Asks the boards in turn, at random offsets, and returns the times of each.
Result<std::array<std::vector<Seconds>, 2>> ask_in_turn(CounterContext& context, BoardRead read,
                                                        const std::array<Board, 2>& boards,
                                                        std::uint64_t seed) {
  constexpr std::size_t kMaxRequests = 100'000;
  constexpr std::size_t kSampleStride = 101;
  const auto offset_at = [&](std::size_t position) {
    return generator::Random(seed, position).below(boards[position % 2].size() - kPageSize + 1);
  };
  std::deque<Request> requests;
  for (std::size_t position = 0; position < kMaxRequests; ++position)
    requests.push_back(
        request_for(context.backend, read, boards[position % 2], offset_at(position)));
  Connections connection;
  connection.push_back(TRY(context.backend.connect()));
  const Round round = TRY(drive(
      connection, requests, {.duration = context.duration / 2, .sample_stride = kSampleStride}));

  for (const auto& [position, answer] : round.samples) {
    const Board& board = boards[position % 2];
    const std::uint64_t offset = offset_at(position);
    if (answer !=
        Answer{read == BoardRead::kRank ? Row{std::to_string(offset)} : board.page(offset)})
      return failure(fmt::format("a wrong answer at offset {} of {}", offset, board.name()));
  }
  std::array<std::vector<Seconds>, 2> times;
  for (std::size_t position = 0; position < round.latencies.size(); ++position)
    times[position % 2].push_back(round.latencies[position]);
  if (times[1].empty()) return failure("a round is too short to ask both boards");
  return times;
}

// How many times longer the large board takes than the small one. The timing is the large one's.
template <BoardRead kRead>
Result<Measurement> growth(CounterContext& context) {
  const std::array boards{Board(kSmallBoard), Board(context.large_board)};
  TRY(boards[1].load(context));
  TRY(boards[0].load(context));
  constexpr auto kSeed = 2 * static_cast<std::uint64_t>(kRead);
  TRY(ask_in_turn(context, kRead, boards, kSeed + 1));  // to warm up
  auto [small, large] = TRY(ask_in_turn(context, kRead, boards, kSeed));
  return Measurement{percentile(large, 50) / percentile(small, 50),
                     Timing{percentile(large, 50), percentile(large, 99), 1}};
}

constexpr auto kCounterWorkloads = std::to_array<CounterWorkload>({
    {{"increments", "Increments in batches of 100", Unit::kPerSecond, 3}, increments<100, false>},
    {{"member-increments", "The same, each with a member", Unit::kPerSecond, 3},
     increments<100, true>},
    {{"single-increments", "Increments, one a request", Unit::kPerSecond}, increments<1, false>},
    {{"board-page", "A page, large board to small; Redis by ZREVRANGE", Unit::kTimes, {}, 5},
     growth<BoardRead::kPage>},
    {{"board-sort", "The same; Redis by SORT BY", Unit::kTimes, {}, 5},
     growth<BoardRead::kPageByAnyField>},
    {{"board-rank", "A rank, large board to small", Unit::kTimes, {}, 5}, growth<BoardRead::kRank>},
});

}  // namespace

std::span<const CounterWorkload> counter_workloads() {
  return kCounterWorkloads;
}

}  // namespace orderbase::bench
