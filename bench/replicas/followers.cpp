#include <array>
#include <chrono>
#include <utility>

#include <fmt/format.h>

#include "replicas/turns.h"
#include "replicas/works.h"

namespace orderbase::bench {
namespace {

struct LeaderAndFollower {
  // The first server of a log leads it.
  static Result<LeaderAndFollower> start(const ReplicaContext& context, Backoffice backoffice) {
    const std::string log = context.database.new_log();
    StoreServer leader = TRY(StoreServer::start(context.scratch, log, backoffice));
    StoreServer follower = TRY(StoreServer::start(context.scratch, log, backoffice));
    return LeaderAndFollower{std::move(leader), std::move(follower)};
  }

  Result<> check_roles() const {
    if (TRY(follower.leader_url()) == leader.url()) return {};
    return failure("the leader changed during the measurement");
  }

  StoreServer leader;
  StoreServer follower;
};

// Every batch has orders of the large seller, whose total comes from the index.
Result<Seconds> time_replay(const StoreServer& follower, Backend& stale, const Model& model) {
  const Total total{{Role::kSeller, Orders::large_seller()}};
  const Answer expected(1, Row{std::to_string(model.total(total.list))});
  const Request request = stale.prepare(total);
  const std::unique_ptr<Connection> connection = TRY(stale.connect());
  const auto started = std::chrono::steady_clock::now();
  follower.process().resume();
  Result<Answer> answer;
  TRY(follower.process().wait_until([&] {
    answer = answer_to(connection, request);
    return !answer || *answer == expected;
  }));
  if (!answer) return answer.error();
  return Seconds(std::chrono::steady_clock::now() - started);
}

Result<TableLine> replay_line(const ReplicaContext& context, Backoffice backoffice) {
  const LeaderAndFollower servers = TRY(LeaderAndFollower::start(context, backoffice));
  ServerBackend leader(servers.leader, {});
  ServerBackend stale(servers.follower, {.is_stale = true});
  Model model;
  Checker checker = TRY(load_stored(context, leader, model));
  TRY(servers.follower.await_current());
  TRY(servers.check_roles());

  servers.follower.process().pause();
  const Load load = batch_load(1);
  const Measurement batches = TRY(best_rate({leader, checker, context.duration / 2}, load.queries,
                                            load.connection_counts, load.samples));
  servers.leader.process().pause();
  const Seconds time = TRY(time_replay(servers.follower, stale, model));
  Checker of_follower(stale, model, {});
  TRY(check_accounts({stale, of_follower}, load.written.value()));

  const std::uint64_t orders = model.size() - context.orders;
  const double written = batches.value * kBatchSize;
  const double replayed = static_cast<double>(orders) / time.count();
  return TableLine{std::string(context.database.title),
                   label_of(backoffice),
                   fmt::format("{}", fmt::group_digits(orders)),
                   rate_cell(written),
                   rate_cell(replayed),
                   ratio_cell(replayed / written),
                   target_cell("1×", replayed >= written)};
}

// One way to reach the store.
struct Route {
  std::string_view title;
  Backend& backend;
  Checker checker;
};

// `load_for` gets a route's number. The first route is the leader.
Result<> compare_routes(const ReplicaContext& context, std::span<Route> routes,
                        const std::function<Load(std::size_t)>& load_for, Table& table) {
  Turns turns(context.duration / 2);
  for (std::size_t at = 0; at < routes.size(); ++at)
    turns.add(routes[at].backend, routes[at].checker, load_for(at));
  TRY(turns.warm_up());
  const std::vector<Measurement> rates = TRY(turns.measure());
  for (std::size_t at = 0; at < routes.size(); ++at) {
    table.push_back({std::string(load_for(at).title), std::string(context.database.title),
                     std::string(routes[at].title), rate_cell(rates[at].value),
                     at == 0 ? "" : ratio_cell(rates[at].value / rates[0].value),
                     latency_cell(rates[at])});
  }
  return {};
}

}  // namespace

Result<Table> replay_rate(const ReplicaContext& context) {
  Table table{{"Log", "Back office", "Orders", "The leader writes", "A follower replays",
               "To the leader", "Target"}};
  for (const Backoffice backoffice : {Backoffice::kOff, Backoffice::kOn})
    table.push_back(TRY(replay_line(context, backoffice)));
  return table;
}

Result<Table> requests_to_a_follower(const ReplicaContext& context) {
  const LeaderAndFollower servers = TRY(LeaderAndFollower::start(context, Backoffice::kOff));
  ServerBackend leader(servers.leader, {.follower = &servers.follower});
  ServerBackend follower(servers.follower, {});
  ServerBackend stale(servers.follower, {.is_stale = true});
  Model model;
  const Checker loaded = TRY(load_stored(context, leader, model));
  const std::vector<OrderId> ids(loaded.stored_ids().begin(), loaded.stored_ids().end());
  std::array routes{Route{"the leader", leader, loaded},
                    Route{"a follower", follower, Checker(follower, model, ids)},
                    Route{"a follower, `stale=true`", stale, Checker(stale, model, ids)}};
  const std::span<Route> for_writes = std::span(routes).first(2);

  Table table{{"Work", "Log", "Sent to", "Rate", "To the leader", "p50 / p99 (connections)"}};
  const auto same_reads = [&ids](std::size_t /*route*/) { return read_load(ids); };
  const auto own_creates = [](std::size_t route) { return single_create_load(1 + route); };
  const auto own_batches = [](std::size_t route) { return batch_load(3 + route); };
  TRY(compare_routes(context, routes, same_reads, table));
  TRY(compare_routes(context, for_writes, own_creates, table));
  TRY(compare_routes(context, for_writes, own_batches, table));
  TRY(servers.check_roles());
  return table;
}

}  // namespace orderbase::bench
