#include "tournament.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <memory>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "contender.h"
#include "counting/counting_workloads.h"
#include "failure.h"
#include "host.h"
#include "model.h"
#include "orders.h"
#include "process.h"
#include "referee.h"
#include "report.h"
#include "workloads.h"

namespace orderbase::bench {
namespace {

template <typename Server>
struct Entrant {
  std::string_view name;
  std::string_view title;
  Result<std::unique_ptr<Server>> (*start)(const std::filesystem::path& folder);
  bool is_peer;
  bool only_imports = false;
};

template <Commits kCommits>
Result<std::unique_ptr<Contender>> start_peer(const std::filesystem::path& folder) {
  return start_mariadb(folder, kCommits);
}

template <Commits kCommits, int kImportBatch>
Result<std::unique_ptr<Contender>> start_on_peer(const std::filesystem::path& folder) {
  return start_sharded(folder, kCommits, kImportBatch);
}

constexpr auto kEntrants = std::to_array<Entrant<Contender>>({
    {"orderbase", "Orderbase", start_orderbase, false},
    {"postgres", "PostgreSQL", start_postgres, true},
    {"mariadb", "MariaDB", start_peer<Commits::kSynced>, true},
});

constexpr auto kMysqlEntrants = std::to_array<Entrant<Contender>>({
    {"orderbase", "Orderbase on MariaDB", start_on_peer<Commits::kSynced, kDefaultImportBatch>,
     false},
    {"orderbase", "The same, --batch 20", start_on_peer<Commits::kSynced, 20>, false, true},
    {"orderbase", "The same, unsynced", start_on_peer<Commits::kUnsynced, kDefaultImportBatch>,
     false, true},
    {"mariadb", "MariaDB", start_peer<Commits::kSynced>, true},
    {"mariadb", "MariaDB, unsynced", start_peer<Commits::kUnsynced>, true, true},
});

constexpr auto kMongodbEntrants = std::to_array<Entrant<Contender>>({
    {"orderbase", "Orderbase on MongoDB", start_on_mongodb, false},
    {"mongodb", "MongoDB", start_mongodb, true},
});

constexpr auto kCountingEntrants = std::to_array<Entrant<CountingContender>>({
    {"orderbase", "Orderbase", start_counting_orderbase, false},
    {"redis", "Redis", start_redis, true},
});

std::vector<Goal> goals_of(const auto& workloads) {
  std::vector<Goal> goals;
  goals.reserve(workloads.size());
  for (const auto& workload : workloads) goals.push_back(workload.goal);
  return goals;
}

void add_names(std::vector<std::string>& names, const auto& rows) {
  for (const auto& row : rows) {
    if (std::ranges::count(names, row.name) == 0) names.emplace_back(row.name);
  }
}

bool is_chosen(std::string_view name, std::span<const std::string> choice) {
  return choice.empty() || std::ranges::count(choice, name) > 0;
}

bool is_any_chosen(const auto& rows, std::span<const std::string> choice) {
  return std::ranges::any_of(rows, [&](const auto& row) { return is_chosen(row.name, choice); });
}

void announce(std::string_view who, std::string_view what) {
  static const auto started = std::chrono::steady_clock::now();
  const Seconds elapsed = std::chrono::steady_clock::now() - started;
  fmt::print(stderr, "[{:5.1f} s] {}: {}\n", elapsed.count(), who, what);
}

void record(Scorecard& card, const Goal& goal, const Measurement& measured) {
  announce(card.title, fmt::format("{} {}", goal.name, format_value(measured.value, goal.unit)));
  card.measurements.emplace(goal.name, measured);
}

Result<Model> model_of_stored(std::uint64_t count) {
  announce("Model", "working out the right answers");
  const Orders orders = Orders::stored();
  Model model;
  for (std::uint64_t index = 0; index < count; ++index) {
    if (interrupted()) return failure("interrupted");
    model.add(orders.at(index));
  }
  return model;
}

Result<Scorecard> score(const Entrant<Contender>& entrant, const Options& options, Model& model,
                        std::span<const Workload> workloads) {
  const ScratchFolder folder = TRY(ScratchFolder::create_in(options.scratch));
  const std::unique_ptr<Contender> contender = TRY(entrant.start(folder.path()));
  Scorecard card{entrant.title, entrant.is_peer, TRY(contender->version())};

  announce(entrant.title, fmt::format("loading {} orders", fmt::group_digits(options.orders)));
  Loaded loaded = TRY(contender->load(Orders::stored(), options.orders));
  Referee referee(*contender, model, std::move(loaded.ids));
  TRY(referee.check_accounts_of(Orders::stored().at(options.orders - 1)));
  announce(entrant.title, "loaded");

  for (const Workload& workload : workloads.first(entrant.only_imports ? 1 : workloads.size())) {
    if (!is_chosen(workload.goal.name, options.workloads)) continue;
    if (workload.only_if_named && options.workloads.empty()) continue;
    if (entrant.is_peer && !workload.for_peers) continue;
    TRY(contender->use_backoffice(workload.with_backoffice));
    TRY(contender->use_cache(workload.with_cache));
    const Measurement measured = TRY(workload.measure(
        {*contender, referee, Seconds(options.seconds), loaded.time, options.scratch}));
    record(card, workload.goal, measured);
  }
  model.truncate(options.orders);
  return card;
}

// A million at full size.
std::uint64_t large_board(const Options& options) {
  return options.orders / 5;
}

Result<Scorecard> score(const Entrant<CountingContender>& entrant, const Options& options) {
  const ScratchFolder folder = TRY(ScratchFolder::create_in(options.scratch));
  const std::unique_ptr<CountingContender> contender = TRY(entrant.start(folder.path()));
  Scorecard card{entrant.title, entrant.is_peer, TRY(contender->version())};
  CountingSubject subject{*contender, Seconds(options.seconds), large_board(options)};
  for (const auto& [goal, measure] : counting_workloads()) {
    if (is_chosen(goal.name, options.workloads)) record(card, goal, TRY(measure(subject)));
  }
  return card;
}

// Returns a table, and a list that starts with `note`.
Result<std::string> compete(const auto& entrants, std::span<const Goal> goals, std::string note,
                            const Options& options, auto&... known) {
  std::vector<Scorecard> cards;
  for (const auto& entrant : entrants) {
    if (!is_chosen(entrant.name, options.contenders)) continue;
    if (entrant.only_imports && !is_chosen(goals.front().name, options.workloads)) continue;
    Result<Scorecard> card = score(entrant, options, known...);
    if (!card) return failure(fmt::format("{}: {}", entrant.title, card.error().message));
    note += fmt::format("\n- {} {}", card->title, card->version);
    cards.push_back(*std::move(card));
  }
  return fmt::format("{}\n- {}\n\n", format_table(goals, cards), note);
}

Result<std::string> compete_on_orders(const auto& entrants, std::span<const Workload> workloads,
                                      const Options& options) {
  const std::vector<Goal> goals = goals_of(workloads);
  if (!is_any_chosen(goals, options.workloads) || !is_any_chosen(entrants, options.contenders))
    return "";
  Model model = TRY(model_of_stored(options.orders));
  const std::string note = fmt::format(
      "{} orders stored, {} of them the large seller's", fmt::group_digits(options.orders),
      fmt::group_digits(model.total({Role::kSeller, Orders::large_seller()})));
  return compete(entrants, goals, note, options, model, workloads);
}

Result<std::string> compete_on_counting(const Options& options) {
  const std::vector<Goal> goals = goals_of(counting_workloads());
  if (!is_any_chosen(goals, options.workloads) ||
      !is_any_chosen(kCountingEntrants, options.contenders))
    return "";
  const std::string note =
      fmt::format("Boards of {} and 100 members; p50 and p99 are the large one's",
                  fmt::group_digits(large_board(options)));
  return compete(kCountingEntrants, goals, note, options);
}

}  // namespace

std::vector<std::string> contender_names() {
  std::vector<std::string> names;
  add_names(names, kEntrants);
  add_names(names, kMongodbEntrants);
  add_names(names, kCountingEntrants);
  return names;
}

std::vector<std::string> workload_names() {
  std::vector<std::string> names;
  add_names(names, goals_of(all_workloads()));
  add_names(names, goals_of(mysql_workloads()));
  add_names(names, goals_of(mongodb_workloads()));
  add_names(names, goals_of(counting_workloads()));
  return names;
}

Result<std::string> run_tournament(const Options& options) {
  std::string report = TRY(compete_on_orders(kEntrants, all_workloads(), options));
  Options smaller = options;
  smaller.orders /= 5;
  report += TRY(compete_on_orders(kMysqlEntrants, mysql_workloads(), smaller));
  smaller.orders /= 5;
  report += TRY(compete_on_orders(kMongodbEntrants, mongodb_workloads(), smaller));
  report += TRY(compete_on_counting(options));
  report += fmt::format("Measured rounds of {} s, on {}.\n", options.seconds, describe_hardware());
  if (const Options full; options.orders < full.orders)
    report += fmt::format("The targets are set for {} orders.\n", fmt::group_digits(full.orders));
  return report;
}

}  // namespace orderbase::bench
