#include <functional>
#include <set>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "api/request/query.h"
#include "backoffice/export_format.h"
#include "backoffice/matcher.h"
#include "base/files.h"
#include "base/log.h"
#include "cli/commands/command.h"
#include "cli/config/flags.h"
#include "cli/output/monthly_partitions.h"
#include "cli/output/progress_meter.h"
#include "cli/output/terminal.h"
#include "cli/wiring/counters.h"
#include "cli/wiring/stop_signals.h"
#include "cli/wiring/stores.h"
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
  using Sink = std::function<Result<>(const std::vector<Order>&)>;

  explicit Exporter(const backoffice::Filter& filter)
      : matcher_(filter), unseen_statuses_(filter.statuses.begin(), filter.statuses.end()) {}

  // Returns how many orders it wrote.
  Result<std::uint64_t> copy(OrderSource& source, const Sink& sink, const std::stop_token& stop) {
    ProgressMeter meter("orders");
    for (ChangePage page; !page.caught_up;) {
      if (stop.stop_requested()) return Error{ErrorCode::kUnavailable, "the export was stopped"};
      page = TRY(source.scan(page.next_cursor, kMaxPageSize));
      for (const OrderId id : page.damaged)
        log_error(fmt::format("order {} is damaged, and the export lacks it", id));
      damaged_ += page.damaged.size();
      for (const Order& order : page.orders) unseen_statuses_.erase(order.status());
      std::erase_if(page.orders, [this](const Order& order) { return !matcher_.matches(order); });
      TRY(sink(page.orders));
      written_ += page.orders.size();
      meter.show(fmt::format("Exported {} orders so far", with_thousands(written_)));
    }
    return written_;
  }

  std::uint64_t damaged() const { return damaged_; }

  // Refuses a status that is not defined and that no order has, as a typing mistake.
  Result<> check_statuses(const std::vector<std::string>& defined) {
    for (const std::string& status : defined) unseen_statuses_.erase(status);
    if (unseen_statuses_.empty()) return {};
    return invalid_parameter("--status",
                             fmt::format("must be one of {}, not {}", fmt::join(defined, ", "),
                                         excerpt(*unseen_statuses_.begin())));
  }

 private:
  backoffice::Matcher matcher_;
  std::set<std::string> unseen_statuses_;
  std::uint64_t written_ = 0;
  std::uint64_t damaged_ = 0;
};

// Passes every matching order to a sink, and returns how many there were.
using Copy = std::function<Result<std::uint64_t>(const Exporter::Sink&)>;

Result<std::uint64_t> export_to_file(const std::string& path, ExportFormat format,
                                     const Copy& copy) {
  OutputFile file(path);
  TRY(file.write(export_head(format)));
  const std::uint64_t written = TRY(copy([&](const std::vector<Order>& orders) {
    std::string text;
    for (const Order& order : orders) append_exported(text, order, format);
    return file.write(text);
  }));
  TRY(file.finish());
  return written;
}

Result<std::uint64_t> export_by_month(const std::string& path, ExportFormat format,
                                      const TimeZone& zone, const Copy& copy) {
  constexpr std::size_t kMonthBytes = 7;  // "2025-01"
  if (path == "-") return invalid_parameter("--by-month", "needs --output FOLDER");
  MonthlyPartitions parts(path, format == ExportFormat::kCsv ? "csv" : "jsonl",
                          export_head(format));
  TRY(parts.begin());
  const std::uint64_t written = TRY(copy([&](const std::vector<Order>& orders) -> Result<> {
    std::string line;
    for (const Order& order : orders) {
      line.clear();
      append_exported(line, order, format);
      const Timestamp local =
          std::min(order.created_at + zone.offset_at(order.created_at), kLatestTime);
      TRY(parts.add(format_time(local).substr(0, kMonthBytes), line));
    }
    return {};
  }));
  TRY(parts.finish());
  return written;
}

// The server's zone is the default, so that a date means the same as in that server's queries.
Result<TimeZone> zone_of(const StoreHandle& store, const Settings& settings) {
  if (store.server() == nullptr || settings.timezone_origin != Origin::kDefault)
    return settings.timezone;
  return TimeZone::named(TRY(store.server()->system_text("timezone")), "the server's timezone");
}

Result<Exit> export_orders(const Arguments& arguments, const Settings& settings) {
  const api::Query query = TRY(api::Query::check(query_parameters(export_filter_flags(), arguments),
                                                 api::search_parameters()));
  TRY(api::read_search_filter(query, settings.timezone));  // reports wrong usage before connecting
  const std::string path = arguments.text("--output").value_or("-");
  const ExportFormat format = TRY(backoffice::parse_export_format(
      arguments.text("--format").value_or(boost::iends_with(path, ".csv") ? "csv" : "jsonl"),
      "--format"));

  const std::stop_source stop;
  const std::jthread signal_watch = StopSignals().forward_to(stop);
  const StoreHandle store = TRY(StoreHandle::open(settings, IfMissing::kRefuse));
  const TimeZone store_zone = TRY(zone_of(store, settings));
  const backoffice::Filter filter = TRY(api::read_search_filter(query, store_zone));
  Exporter exporter(filter);
  const Copy copy = [&](const Exporter::Sink& sink) -> Result<std::uint64_t> {
    const std::uint64_t copied = TRY(exporter.copy(store.source(), sink, stop.get_token()));
    if (!filter.statuses.empty())
      TRY(exporter.check_statuses(TRY(store_lifecycle(settings)).names()));
    return copied;
  };
  const TimeZone zone = TRY(query.zone(store_zone));
  const std::uint64_t written =
      TRY(arguments.has("--by-month") ? export_by_month(path, format, zone, copy)
                                      : export_to_file(path, format, copy));
  warn_of_counters_not_exported(store, settings);
  const Exit exit = exporter.damaged() == 0 ? Exit::kDone : Exit::kFoundFaults;
  if (exporter.damaged() > 0) {
    log_error(fmt::format("the export lacks {}; run `orderbase verify --repair`",
                          counted(exporter.damaged(), "damaged order")));
  }
  if (path == "-") return exit;
  if (arguments.has("--json")) {
    fmt::print("{{\"exported\":{}}}\n", written);
  } else {
    fmt::print("Exported {} to {}.\n", counted(written, "order"), escape_controls(path));
  }
  return exit;
}

}  // namespace

Subcommand export_command() {
  return {.name = "export",
          .summary = "Write out the orders, but no counters or boards",
          .examples = {"orderbase export --output shop.jsonl",
                       "orderbase export --by-month --output ./lake",
                       "orderbase export --data ./orders --from 2025-01-01 --output 2025.csv"},
          .flags = joined(
              export_filter_flags(),
              {{"--output", "FILE", "Where to write (default standard output)"},
               {"--format", "jsonl|csv", "Default csv for a .csv file, else jsonl"},
               {"--by-month", "", "Write a folder of gzip parts for each month, as for Spark"},
               kJsonFlag}),
          .settings = {"server", "data", "store", "memory", "timezone"},
          .run = export_orders};
}

}  // namespace orderbase::cli
