#include <fmt/format.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/output.h"
#include "store/last_verify.h"
#include "store/report_json.h"

namespace orderbase::cli {
namespace {

template <typename Report>
std::string json_of(const Report& report) {
  std::string text;
  json::Writer out(text);
  write_report(out, report);
  return text + '\n';
}

std::string text_of(const VerifyReport& report) {
  if (report.differences == 0) {
    return fmt::format("Checked {} orders: no differences.\n", report.orders);
  }
  TextTable table;
  table.add({"WHAT", "PARTY", "DESCRIPTION"});
  for (const Difference& example : report.examples) {
    table.add({example.what, example.party, example.description});
  }
  return fmt::format(
      "{}\nChecked {} orders: {} differences, {} shown. `orderbase rebuild` mends "
      "them.\n",
      table.to_string(), report.orders, report.differences, report.examples.size());
}

std::string text_of(const RebuildReport& report) {
  return fmt::format("Rebuilt from {} orders.\n", report.orders);
}

Result<Exit> verify(const Arguments& arguments, const Settings& settings) {
  const Destination destination = TRY(Destination::open(settings, IfMissing::kRefuse));
  const VerifyReport report = TRY(destination.maintenance().verify({}));
  // A server does so itself.
  if (TRY(works_on_folder(settings))) remember_verify(destination.meta(), report);
  fmt::print("{}", arguments.has("--json") ? json_of(report) : text_of(report));
  return report.differences == 0 ? Exit::kDone : Exit::kFoundFaults;
}

constexpr std::string_view kDropFlag = "--drop-damaged-writes";

Result<RebuildReport> run_rebuild(const Arguments& arguments, const Settings& settings) {
  const std::optional<std::string> party = arguments.text("--party");
  if (party) TRY(check_name(*party, "--party"));
  if (!party && TRY(works_on_folder(settings))) {
    return embedded::rebuild_store(store_options(settings, IfMissing::kRefuse),
                                   arguments.has(kDropFlag));
  }
  if (arguments.has(kDropFlag)) return invalid_parameter(kDropFlag, "needs --data, and no --party");
  return TRY(Destination::open(settings, IfMissing::kRefuse)).maintenance().rebuild(party, {});
}

Result<Exit> rebuild(const Arguments& arguments, const Settings& settings) {
  const RebuildReport report = TRY(run_rebuild(arguments, settings));
  fmt::print("{}", arguments.has("--json") ? json_of(report) : text_of(report));
  return Exit::kDone;
}

}  // namespace

Subcommand verify_command() {
  return {.name = "verify",
          .summary = "Check lists, ledgers and lookups against the orders",
          .examples = {"orderbase verify", "orderbase verify --data ./orders --json"},
          .flags = {kJsonFlag},
          .settings = {"server", "data", "memory"},
          .run = verify};
}

Subcommand rebuild_command() {
  return {.name = "rebuild",
          .summary = "Compute lists, ledgers and lookups again from the orders",
          .examples = {"orderbase rebuild --party shop", "orderbase rebuild --data ./orders"},
          .flags = {{"--party", "NAME", "Only this party's lists and ledger"},
                    {kDropFlag, "", "Give up the writes from damage in the write-ahead log on"},
                    kJsonFlag},
          .settings = {"server", "data", "memory"},
          .run = rebuild};
}

}  // namespace orderbase::cli
