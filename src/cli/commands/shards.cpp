#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/commands/command.h"
#include "cli/output/terminal.h"
#include "cli/wiring/stop_signals.h"
#include "cli/wiring/stores.h"

namespace orderbase::cli {
namespace {

Result<Exit> show_databases(Placement& placement, bool as_json) {
  std::vector<DatabaseState> databases = TRY(placement.list_databases());
  std::ranges::sort(databases, {}, &DatabaseState::address);
  std::string text;
  json::Writer out(text);
  write_databases(out.begin_object().key("data"), databases);
  out.end_object();
  TextTable table;
  table.add({"DATABASE", "STATE", "RELAY", "SHARDS"});
  for (const auto& [address, shards, problem, relay, is_retired] : databases) {
    table.add({address, problem ? "down" : "up",
               relay ? fmt::format("{}, {} ms behind", relay->holder, relay->lag_ms) : "none",
               shards.empty() ? "none" : fmt::to_string(fmt::join(shards, " "))});
    if (problem) print_error(*problem);
  }
  fmt::print("{}", as_json ? text + '\n' : table.to_string());
  return Exit::kDone;
}

// If `database` is a URL, this first adds it to the store's databases.
Result<std::string> address_of(Placement& placement, const std::string& database) {
  if (database.find("://") == std::string::npos) return database;
  const std::string address = TRY(placement.add_database(database));
  fmt::print(stderr, "{} is one of the store's databases: give it as a --store to every server.\n",
             escape_controls(address));
  return address;
}

Result<> announce_and_move(Placement& placement, std::size_t shard, const std::string& address,
                           const std::stop_token& stop) {
  fmt::print(stderr, "Moving shard {} to {}\n", shard, escape_controls(address));
  return placement.move_shard(shard, address, stop);
}

Result<> rebalance(Placement& placement, const std::vector<std::string>& to_empty,
                   const std::stop_token& stop) {
  const std::vector<DatabaseState> databases = TRY(placement.list_databases());
  for (const ShardMove& move : TRY(plan_rebalance(databases, to_empty)))
    TRY(announce_and_move(placement, move.shard, move.to, stop));
  return {};
}

Result<> check_shards_usage(const std::string& action, const Arguments& arguments) {
  const bool moves = action == "move";
  if (!moves && action != "list" && action != "add" && action != "rebalance")
    return invalid_parameter("ACTION", "must be list, add, move or rebalance");
  const std::optional<std::string> subject = arguments.text("SUBJECT");
  if (moves && (!parse_unsigned(subject.value_or("")) || arguments.all("--to").size() != 1))
    return invalid_parameter("move", "needs the number of a shard, and one --to");
  if (action == "add" && subject.value_or("").find("://") == std::string::npos)
    return invalid_parameter("add", "needs a URL such as mysql://user:password@host:3306/name");
  if (subject && !moves && action != "add") return invalid_parameter(action, "takes no argument");
  if (arguments.has("--to") && !moves && action != "rebalance")
    return invalid_parameter("--to", "goes with move or rebalance");
  if (arguments.has("--without") && action != "rebalance")
    return invalid_parameter("--without", "goes with rebalance");
  return {};
}

Result<Exit> manage_shards(const Arguments& arguments, const Settings& settings) {
  const std::string action = arguments.text("ACTION").value_or("list");
  TRY(check_shards_usage(action, arguments));
  const std::stop_source stop;
  const std::jthread signal_watch = StopSignals().forward_to(stop);
  if (TRY(store_location(settings)) == StoreLocation::kFolder) return not_sharded();
  const StoreHandle store = TRY(StoreHandle::open(settings, IfMissing::kRefuse));
  Placement& placement = *store.placement();

  const std::string subject = arguments.text("SUBJECT").value_or("");
  std::string address;
  for (const std::string& database : action == "add" ? std::vector{subject} : arguments.all("--to"))
    address = TRY(address_of(placement, database));
  if (action == "move")
    TRY(announce_and_move(placement, *parse_unsigned(subject), address, stop.get_token()));
  if (action == "rebalance")
    TRY(rebalance(placement, arguments.all("--without"), stop.get_token()));
  return show_databases(placement, arguments.has("--json"));
}

}  // namespace

Subcommand shards_command() {
  return {
      .name = "shards",
      .summary = "Show a sharded store's databases, and move shards between them",
      .examples = {"orderbase shards list", "orderbase shards move 3 --to db2:3306/shop",
                   "orderbase shards rebalance --to mysql://shop:secret@db3:3306/shop"},
      .flags = {{"ACTION", "", "list (the default), add, move or rebalance"},
                {"SUBJECT", "", "The shard to move, or the URL of the database to add"},
                {"--to", "DATABASE", "An address from the list, or the URL of a new database",
                 Occurs::kAny},
                {"--without", "ADDRESS", "A database for rebalance to leave empty", Occurs::kAny},
                kJsonFlag},
      .settings = {"server", "store"},
      .run = manage_shards};
}

}  // namespace orderbase::cli
