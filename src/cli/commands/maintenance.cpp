#include "store/maintenance.h"

#include <fmt/format.h>

#include "base/text.h"
#include "cli/commands/command.h"
#include "cli/output/progress_meter.h"
#include "cli/output/terminal.h"
#include "cli/wiring/stop_signals.h"
#include "cli/wiring/stores.h"

namespace orderbase::cli {
namespace {

template <typename Report>
std::string report_json(const Report& report) {
  std::string text;
  json::Writer out(text);
  write_report(out, report);
  return text + '\n';
}

std::string totals_table(const VerifyReport& report) {
  if (report.totals.empty()) return "";
  TextTable table({1, 2, 3});
  table.add({"SYMBOL", "ORDERS", "AMOUNT", "SETTLED"});
  for (const auto& [symbol, orders, amount, settled] : report.totals)
    table.add({symbol, std::to_string(orders), amount.to_string(), settled.to_string()});
  return table.to_string() + '\n';
}

std::string findings_of(const VerifyReport& report) {
  if (report.differences == 0) {
    return fmt::format("Checked {}: no differences.\n", counted(report.orders, "order"));
  }
  TextTable table;
  table.add({"WHAT", "PARTY", "DESCRIPTION"});
  for (const Difference& example : report.examples) {
    table.add({example.what, example.party, example.description});
  }
  const std::string advice = report.repaired > 0 ? fmt::format("{} were repaired.", report.repaired)
                                                 : "`orderbase rebuild` mends them.";
  return fmt::format("{}\nChecked {}: {}, {} shown. {}\n", table.to_string(),
                     counted(report.orders, "order"), counted(report.differences, "difference"),
                     report.examples.size(), advice);
}

std::string report_text(const VerifyReport& report) {
  return totals_table(report) + findings_of(report);
}

std::string report_text(const RebuildReport& report) {
  return fmt::format("Rebuilt from {}.\n", counted(report.orders, "order"));
}

Result<Exit> verify(const Arguments& arguments, const Settings& settings) {
  VerifyOptions options{.repairs = arguments.has("--repair")};
  if (arguments.has("--incremental")) options.kind = VerifyKind::kIncremental;
  options.rate = TRY(arguments.number("--rate", {1, kMaxVerifyRate}, 0));
  const std::stop_source stop;
  const std::jthread signal_watch = StopSignals().forward_to(stop);
  const StoreHandle store = TRY(StoreHandle::open(settings, IfMissing::kRefuse));
  const VerifyReport report = TRY(store.maintenance().verify(stop.get_token(), options));
  // A server records the result itself.
  if (TRY(store_location(settings)) != StoreLocation::kServer)
    save_last_verify(store.meta(), options.kind, report);
  fmt::print("{}", arguments.has("--json") ? report_json(report) : report_text(report));
  return report.differences == 0 ? Exit::kDone : Exit::kFoundFaults;
}

constexpr std::string_view kDropFlag = "--drop-damaged-writes";

Result<RebuildReport> run_rebuild(const Arguments& arguments, const Settings& settings) {
  const std::optional<std::string> party = arguments.text("--party");
  if (party) TRY(check_name(*party, "--party"));
  if (!party && TRY(store_location(settings)) == StoreLocation::kFolder) {
    return embedded::rebuild_store(store_options(settings, IfMissing::kRefuse),
                                   arguments.has(kDropFlag));
  }
  if (arguments.has(kDropFlag)) return invalid_parameter(kDropFlag, "needs --data, and no --party");
  return TRY(StoreHandle::open(settings, IfMissing::kRefuse)).maintenance().rebuild(party, {});
}

Result<Exit> rebuild(const Arguments& arguments, const Settings& settings) {
  const RebuildReport report = TRY(run_rebuild(arguments, settings));
  fmt::print("{}", arguments.has("--json") ? report_json(report) : report_text(report));
  return Exit::kDone;
}

}  // namespace

Subcommand verify_command() {
  return {
      .name = "verify",
      .summary = "Check lists, ledgers and lookups against the orders",
      .examples = {"orderbase verify", "orderbase verify --data ./orders --json"},
      .flags = {{"--incremental", "", "Only the orders that have changed since the last verify"},
                {"--repair", "", "Mend the differences"},
                {"--rate", "N", "On a sharded store, the most rows to read a second"},
                kJsonFlag},
      .settings = {"server", "data", "store", "redis", "memory"},
      .run = verify};
}

Subcommand rebuild_command() {
  return {.name = "rebuild",
          .summary = "Compute lists, ledgers and lookups again from the orders",
          .examples = {"orderbase rebuild --party shop", "orderbase rebuild --data ./orders"},
          .flags = {{"--party", "NAME", "Only this party's lists and ledger"},
                    {kDropFlag, "", "Give up what a damaged or missing write-ahead log has lost"},
                    kJsonFlag},
          .settings = {"server", "data", "store", "redis", "memory"},
          .run = rebuild};
}

}  // namespace orderbase::cli
