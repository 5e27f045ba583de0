#include "scale/timed_reads.h"

#include <array>

#include <fmt/core.h>

#include "system/host.h"
#include "system/process.h"

namespace orderbase::bench {
namespace {

struct Read {
  std::vector<std::string> path;
  std::vector<client::Parameter> parameters;
  std::string expected;  // a part of the answer
};

struct ReadContext {
  const Dataset& dataset;
  generator::Random& random;
  OrderId id;
  CreateOrder order;

  std::string just_after() const { return format_time(*order.created_at + 1); }
  // Returns a time that is late enough for the large parties to have orders before it.
  std::string some_time() const {
    return format_time(std::max(*order.created_at, *Orders::stored().at(2'000).created_at));
  }
  std::string its_id() const { return fmt::format(R"("id":"{}")", id); }
};

struct ReadKind {
  std::string_view title;
  Read (*about)(const ReadContext& context);
};

Read list(std::vector<client::Parameter> parameters, std::string expected = R"("id":)") {
  return {{"v1", "orders"}, std::move(parameters), std::move(expected)};
}

Read account(std::string_view party, const char* part, std::vector<client::Parameter> parameters) {
  return {{"v1", "accounts", std::string(party), part}, std::move(parameters), R"("balance":)"};
}

const auto kReadKinds = std::to_array<ReadKind>({
    {"An order by id",
     [](const ReadContext& context) -> Read {
       return {{"v1", "orders", std::to_string(context.id)}, {}, '"' + *context.order.ref + '"'};
     }},
    {"An order by ref",
     [](const ReadContext& context) {
       return list({{"ref", *context.order.ref}}, context.its_id());
     }},
    {"A buyer's newest 20",
     [](const ReadContext& context) {
       return list({{"buyer", context.order.buyer}});
     }},
    {"A seller's 20 before a time",
     [](const ReadContext& context) {
       return list({{"seller", context.order.seller}, {"to", context.just_after()}},
                   context.its_id());
     }},
    {"Large seller: any page",
     [](const ReadContext& context) {
       const std::uint64_t page =
           1 + context.random.below(context.dataset.large_sellers_orders() / kPageSize);
       return list({{"seller", Orders::large_seller()}, {"page", std::to_string(page)}});
     }},
    {"Large seller: filtered page and total",
     [](const ReadContext& context) {
       return list({{"seller", Orders::large_seller()},
                    {"status", "paid"},
                    {"to", context.some_time()},
                    {"total", "true"}});
     }},
    {"Large seller: counts by status",
     [](const ReadContext& context) -> Read {
       return {{"v1", "orders", "counts"},
               {{"seller", Orders::large_seller()}, {"by", "status"}, {"to", context.some_time()}},
               R"("count":)"};
     }},
    {"Large seller: past ledger page",
     [](const ReadContext& context) {
       return account(Orders::large_seller(), "entries", {{"to", context.some_time()}});
     }},
    {"Large buyer: 20 before a time",
     [](const ReadContext& context) {
       return list({{"buyer", std::string(kLargeBuyer)}, {"to", context.some_time()}});
     }},
    {"A seller's balances",
     [](const ReadContext& context) {
       Read read = account(context.order.seller, "balances", {});
       read.expected = R"("data":)";
       return read;
     }},
    {"Trader: past balances",
     [](const ReadContext& context) {
       return account(kTrader, "balances", {{"at", context.some_time()}});
     }},
});

std::vector<Read> reads_of(const ReadKind& kind, const Dataset& dataset, std::size_t count,
                           std::uint64_t seed) {
  generator::Random random(seed, &kind - kReadKinds.data());
  std::vector<Read> reads;
  while (reads.size() < count) {
    auto [id, order] = dataset.any_order(random);
    reads.push_back(kind.about({dataset, random, id, std::move(order)}));
  }
  return reads;
}

Result<Seconds> time_of(client::Client& client, const Read& read) {
  if (interrupted()) return failure("interrupted");
  const auto started = std::chrono::steady_clock::now();
  const std::string answer = TRY(client.get(read.path, read.parameters));
  const Seconds time = std::chrono::steady_clock::now() - started;
  if (answer.find(read.expected) != std::string::npos) return time;
  return failure(fmt::format("an answer lacks {}: {}", read.expected, excerpt(answer)));
}

}  // namespace

Result<std::vector<ReadTimes>> time_cached_reads(client::Client& client, const Dataset& dataset,
                                                 std::size_t count) {
  constexpr int kPasses = 5;
  std::vector<ReadTimes> all;
  for (const ReadKind& kind : kReadKinds) {
    const std::vector<Read> reads = reads_of(kind, dataset, count, 1);
    for (const Read& read : reads) TRY(time_of(client, read));
    ReadTimes& times = all.emplace_back(ReadTimes{kind.title});
    for (int pass = 0; pass < kPasses; ++pass) {
      for (const Read& read : reads) times.latencies.push_back(TRY(time_of(client, read)));
    }
  }
  return all;
}

Result<std::vector<ReadTimes>> time_cold_reads(client::Client& client, const Dataset& dataset,
                                               std::size_t count,
                                               const std::function<void()>& evict) {
  constexpr std::size_t kReadsPerEviction = 10;
  std::vector<ReadTimes> all;
  for (const ReadKind& kind : kReadKinds) {
    ReadTimes& times = all.emplace_back(ReadTimes{kind.title});
    for (const Read& read : reads_of(kind, dataset, count, 2)) {
      if (times.latencies.size() % kReadsPerEviction == 0) evict();
      times.latencies.push_back(TRY(time_of(client, read)));
    }
  }
  return all;
}

Result<> check_totals(client::Client& client, const Dataset& dataset) {
  const auto total = [](const char* role, std::string party, std::uint64_t count) {
    return list({{role, std::move(party)}, {"total", "true"}},
                fmt::format(R"("total":{}}})", count));
  };
  TRY(time_of(client, total("seller", Orders::large_seller(), dataset.large_sellers_orders())));
  TRY(time_of(client, total("buyer", std::string(kLargeBuyer), dataset.large_buyers_orders())));
  return {};
}

}  // namespace orderbase::bench
