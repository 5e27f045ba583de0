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

struct Entrant {
  std::string_view name;
  std::string_view title;
  Result<std::unique_ptr<Contender>> (*start)(const std::filesystem::path& folder);
  bool is_peer;
};

constexpr auto kEntrants = std::to_array<Entrant>({
    {"orderbase", "Orderbase", start_orderbase, false},
    {"postgres", "PostgreSQL", start_postgres, true},
    {"mariadb", "MariaDB", start_mariadb, true},
});

std::vector<std::string> names_of(const auto& rows) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.emplace_back(row.name);
  return names;
}

bool is_chosen(std::string_view name, std::span<const std::string> choice) {
  return choice.empty() || std::ranges::count(choice, name) > 0;
}

void announce(std::string_view who, std::string_view what) {
  static const auto started = std::chrono::steady_clock::now();
  const Seconds elapsed = std::chrono::steady_clock::now() - started;
  fmt::print(stderr, "[{:5.1f} s] {}: {}\n", elapsed.count(), who, what);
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

Result<Scorecard> score(const Entrant& entrant, const Options& options, Model& model) {
  const ScratchFolder folder = TRY(ScratchFolder::create_in(options.scratch));
  const std::unique_ptr<Contender> contender = TRY(entrant.start(folder.path()));
  Scorecard card{entrant.title, entrant.is_peer, TRY(contender->version())};

  announce(entrant.title, fmt::format("loading {} orders", fmt::group_digits(options.orders)));
  Loaded loaded = TRY(contender->load(Orders::stored(), options.orders));
  Referee referee(*contender, model, std::move(loaded.ids));
  TRY(referee.check_accounts_of(Orders::stored().at(options.orders - 1)));
  announce(entrant.title, "loaded");

  for (const Workload& workload : all_workloads()) {
    if (!is_chosen(workload.name, options.workloads)) continue;
    if (workload.only_if_named && options.workloads.empty()) continue;
    if (entrant.is_peer && !workload.for_peers) continue;
    const Measurement measured = TRY(workload.measure(
        {*contender, referee, Seconds(options.seconds), loaded.time, options.scratch}));
    announce(entrant.title,
             fmt::format("{} {}", workload.name, format_value(measured.value, workload.unit)));
    card.measurements.emplace(workload.name, measured);
  }
  return card;
}

std::string describe_run(const Options& options, const Model& model,
                         std::span<const Scorecard> cards) {
  std::string text = fmt::format(
      "- {} orders stored, {} of them the large seller's; measured rounds of {} s\n- {}\n",
      fmt::group_digits(options.orders),
      fmt::group_digits(model.total({Role::kSeller, Orders::large_seller()})), options.seconds,
      describe_hardware());
  for (const Scorecard& card : cards) text += fmt::format("- {} {}\n", card.title, card.version);
  if (const Options full; options.orders < full.orders) {
    text += fmt::format("- The targets are set for {} orders\n", fmt::group_digits(full.orders));
  }
  return text;
}

}  // namespace

std::vector<std::string> contender_names() {
  return names_of(kEntrants);
}

std::vector<std::string> workload_names() {
  return names_of(all_workloads());
}

Result<std::string> run_tournament(const Options& options) {
  Model model = TRY(model_of_stored(options.orders));
  std::vector<Scorecard> cards;
  for (const Entrant& entrant : kEntrants) {
    if (!is_chosen(entrant.name, options.contenders)) continue;
    Result<Scorecard> card = score(entrant, options, model);
    if (!card) return failure(fmt::format("{}: {}", entrant.title, card.error().message));
    cards.push_back(*std::move(card));
    model.truncate(options.orders);
  }
  return format_table(cards) + '\n' + describe_run(options, model, cards);
}

}  // namespace orderbase::bench
