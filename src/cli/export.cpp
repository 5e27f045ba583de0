#include <set>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "api/search_filter.h"
#include "backoffice/export_format.h"
#include "backoffice/matcher.h"
#include "base/output_file.h"
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/filter_flags.h"
#include "cli/output.h"
#include "cli/progress_meter.h"
#include "cli/stop_signals.h"
#include "orders/limits.h"

namespace orderbase::cli {
namespace {

using backoffice::ExportFormat;

std::vector<Flag> export_filter_flags() {
  return joined(kFilterFlags, {{"--min-amount", "AMOUNT", "Of this amount or more"},
                               {"--max-amount", "AMOUNT", "Of this amount or less"},
                               {"--sku", "SKU", "With an item of this SKU"},
                               {"--q", "WORDS", "With these words in the ref, items or details"}});
}

class Exporter {
 public:
  Exporter(const backoffice::Filter& filter, ExportFormat format, OutputFile& file)
      : matcher_(filter),
        format_(format),
        file_(file),
        unseen_statuses_(filter.statuses.begin(), filter.statuses.end()) {}

  // Returns how many orders it wrote.
  Result<std::uint64_t> copy(OrderSource& source, const std::stop_token& stop) {
    TRY(file_.write(export_head(format_)));
    ProgressMeter meter("orders");
    for (ChangePage page; !page.caught_up;) {
      if (stop.stop_requested()) return Error{ErrorCode::kUnavailable, "the export was stopped"};
      page = TRY(source.scan(page.next_cursor, kMaxPageSize));
      TRY(write(page.orders));
      meter.show(fmt::format("Exported {} orders so far", with_thousands(written_)));
    }
    return written_;
  }

  // A status that is not defined, and that no order has, is a typing mistake.
  Result<> check_statuses(const std::vector<std::string>& defined) {
    for (const std::string& status : defined) unseen_statuses_.erase(status);
    if (unseen_statuses_.empty()) return {};
    return invalid_parameter("--status",
                             fmt::format("must be one of {}, not {}", fmt::join(defined, ", "),
                                         excerpt(*unseen_statuses_.begin())));
  }

 private:
  Result<> write(const std::vector<Order>& orders) {
    std::string text;
    for (const Order& order : orders) {
      unseen_statuses_.erase(order.status());
      if (!matcher_.matches(order)) continue;
      append_exported(text, order, format_);
      ++written_;
    }
    return file_.write(text);
  }

  backoffice::Matcher matcher_;
  ExportFormat format_;
  OutputFile& file_;
  std::set<std::string> unseen_statuses_;
  std::uint64_t written_ = 0;
};

Result<Exit> export_orders(const Arguments& arguments, const Settings& settings) {
  const api::Query query = TRY(
      api::Query::check(parameters_of(export_filter_flags(), arguments), api::search_parameters()));
  const backoffice::Filter filter = TRY(api::read_search_filter(query, settings.timezone));
  const std::string path = arguments.text("--output").value_or("-");
  const ExportFormat format = TRY(backoffice::parse_export_format(
      arguments.text("--format").value_or(boost::iends_with(path, ".csv") ? "csv" : "jsonl"),
      "--format"));

  const std::stop_source stop;
  const std::jthread signal_watch = StopSignals().forward_to(stop);
  const Destination destination = TRY(Destination::open(settings, IfMissing::kRefuse));
  OutputFile file(path);
  Exporter exporter(filter, format, file);
  const std::uint64_t written = TRY(exporter.copy(destination.source(), stop.get_token()));
  if (!filter.statuses.empty()) TRY(exporter.check_statuses(TRY(store_statuses(settings))));
  TRY(file.finish());
  if (file.is_standard_output()) return Exit::kDone;
  if (arguments.has("--json")) {
    fmt::print("{{\"exported\":{}}}\n", written);
  } else {
    fmt::print("Exported {} orders to {}.\n", written, harmless(path));
  }
  return Exit::kDone;
}

}  // namespace

Subcommand export_command() {
  return {.name = "export",
          .summary = "Write out the store's orders, for another store or a spreadsheet",
          .examples = {"orderbase export --output shop.jsonl",
                       "orderbase export --data ./orders --from 2025-01-01 --output 2025.csv"},
          .flags = joined(export_filter_flags(),
                          {{"--output", "FILE", "Where to write (default standard output)"},
                           {"--format", "jsonl|csv", "Default csv for a .csv file, else jsonl"},
                           kJsonFlag}),
          .settings = {"server", "data", "store", "memory", "timezone"},
          .run = export_orders};
}

}  // namespace orderbase::cli
