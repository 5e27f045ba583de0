#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <future>
#include <iostream>
#include <iterator>
#include <limits>
#include <ostream>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "base/result.h"
#include "cli/commands/command.h"
#include "cli/commands/live_shop.h"
#include "cli/config/credentials.h"
#include "cli/output/progress_meter.h"
#include "cli/output/terminal.h"
#include "client/client.h"
#include "generator/generator.h"
#include "json/document.h"
#include "orders/command_json.h"
#include "orders/order_json.h"
#include "store/store.h"

namespace orderbase::cli {
namespace {

// Writes one batch while its caller prepares the next.
class BatchSender {
 public:
  using Outcomes = std::vector<Result<Outcome>>;

  // The writer must outlive the sender, whose destructor waits for the batch in flight.
  explicit BatchSender(OrderWriter& writer) : writer_(&writer) {}

  // Waits for the previous batch, starts this one, and returns the previous one's outcomes. Pass an
  // empty batch to collect the last outcomes. An error means that the store or the connection
  // failed, not that an order was rejected; `batch` is then not sent.
  Result<Outcomes> exchange(Batch batch);

 private:
  Result<Outcomes> collect();

  OrderWriter* writer_;
  std::future<BatchResult> in_flight_;
};

bool is_store_failure(const Error& error) {
  return http_status_of(error.code) >= 500;
}

Result<BatchSender::Outcomes> BatchSender::exchange(Batch batch) {
  Outcomes before = TRY(collect());
  if (!batch.commands.empty()) {
    // The write runs on another thread, because a client's write blocks.
    in_flight_ =
        std::async(std::launch::async, &OrderWriter::write_and_wait, writer_, std::move(batch));
  }
  return before;
}

Result<BatchSender::Outcomes> BatchSender::collect() {
  if (!in_flight_.valid()) return Outcomes();
  Outcomes outcomes = TRY(in_flight_.get());
  for (const Result<Outcome>& outcome : outcomes) {
    if (!outcome && is_store_failure(outcome.error())) return outcome.error();
  }
  return outcomes;
}

enum class FileFormat : std::uint8_t {
  kJsonLines,  // the body of a create request on each line
  kCsv,        // an item on each row, under names that `import` knows
};

std::string json_line(const CreateOrder& order) {
  std::string line;
  json::Writer out(line);
  write_create(out, order);
  return std::move(line) + '\n';
}

// Returns the keys or the values of the order's detail, each after a comma.
std::string detail_cells(const CreateOrder& order, std::string_view (json::Value::*part)() const) {
  const json::Document detail = json::Document::parse(order.detail.value_or("{}")).value();
  std::string cells;
  for (const json::Value member : detail.root()) cells += fmt::format(",{}", (member.*part)());
  return cells;
}

std::string csv_header(const CreateOrder& sample) {
  return fmt::format(
      "ref,created_at,buyer,seller,type,status,symbol,amount{},sku,item_name,quantity,price\n",
      detail_cells(sample, &json::Value::key));
}

// Generated orders have every field, and no text that needs quotes.
// NOLINTBEGIN(bugprone-unchecked-optional-access)
std::string csv_rows(const CreateOrder& order) {
  const std::string shared =
      fmt::format("{},{},{},{},{},{},{},{}{}", *order.ref, format_time(*order.created_at),
                  order.buyer, order.seller, *order.type, *order.status, order.symbol,
                  order.amount.to_string(), detail_cells(order, &json::Value::text));
  std::string rows;
  for (const Item& item : *order.items) {
    fmt::format_to(std::back_inserter(rows), "{},{},{},{},{}\n", shared, *item.sku, *item.name,
                   item.quantity->to_string(), item.price->to_string());
  }
  return rows;
}
// NOLINTEND(bugprone-unchecked-optional-access)

// Writes the generator's first `count` orders. It stops early if the stream fails.
void write_orders(std::ostream& out, const generator::Generator& generator, std::uint64_t count,
                  FileFormat format) {
  constexpr std::uint64_t kOrdersPerStep = 10'000;
  const bool is_csv = format == FileFormat::kCsv;
  if (is_csv) out << csv_header(generator.order(0));
  ProgressMeter progress("orders");
  for (std::uint64_t index = 0; index < count && out; ++index) {
    const CreateOrder order = generator.order(index);
    out << (is_csv ? csv_rows(order) : json_line(order));
    if (index % kOrdersPerStep == 0) progress.show_bar(index, count);
  }
}

constexpr std::uint64_t kBatchOrders = 1'000;
constexpr Arguments::Range kCounts{0, 10'000'000'000};
constexpr Arguments::Range kSeeds{0, std::numeric_limits<std::uint64_t>::max()};
constexpr Arguments::Range kPopulations{1, std::uint64_t{1} << 32};

Result<double> parse_share(std::string_view text, std::string_view flag) {
  double share = -1;
  const char* end = std::from_chars(text.begin(), text.end(), share).ptr;
  if (end == text.end() && share >= 0 && share <= 1) return share;
  return invalid_parameter(flag, fmt::format("must be from 0 to 1, not {}", excerpt(text)));
}

Result<> spread_over_days(const Arguments& arguments, std::uint64_t count,
                          generator::Options& options) {
  constexpr std::int64_t kDayMs = 86'400'000;
  if (arguments.has("--start")) return invalid_parameter("--days", "cannot be given with --start");
  const auto span =
      static_cast<std::int64_t>(TRY(arguments.number("--days", {1, 10'000}, 0))) * kDayMs;
  const auto orders = static_cast<std::int64_t>(count);
  options.mean_gap_ms = std::max<std::int64_t>(span / std::max<std::int64_t>(orders, 1), 1);
  options.seasonal_end = system_time();
  options.start = *options.seasonal_end - options.mean_gap_ms * orders;
  return {};
}

Result<generator::Options> generator_options(const Arguments& arguments, std::uint64_t count) {
  generator::Options options;
  options.seed = TRY(arguments.number("--seed", kSeeds, options.seed));
  options.buyers = TRY(arguments.number("--buyers", kPopulations, options.buyers));
  options.sellers = TRY(arguments.number("--sellers", kPopulations, options.sellers));
  options.products = TRY(arguments.number("--products", kPopulations, options.products));
  if (const auto share = arguments.text("--hot-seller-share")) {
    options.hot_seller_share = TRY(parse_share(*share, "--hot-seller-share"));
  }
  if (const auto start = arguments.text("--start")) {
    options.start = TRY(parse_time_or_date(*start, TimeZone(), "--start"));
  }
  if (arguments.has("--days")) TRY(spread_over_days(arguments, count, options));
  return options;
}

Result<FileFormat> file_format(const Arguments& arguments, const std::string& path) {
  const std::string name =
      arguments.text("--format").value_or(boost::iends_with(path, ".csv") ? "csv" : "jsonl");
  if (name == "csv") return FileFormat::kCsv;
  if (name == "jsonl") return FileFormat::kJsonLines;
  return invalid_parameter("--format", fmt::format("must be jsonl or csv, not {}", excerpt(name)));
}

Result<Exit> generate_file(const generator::Generator& generator, std::uint64_t count,
                           const Arguments& arguments) {
  if (arguments.has("--server")) {
    return invalid_parameter("--output", "and --server cannot both be given");
  }
  const std::string path = arguments.text("--output").value_or("");
  const FileFormat format = TRY(file_format(arguments, path));
  std::ofstream file;
  if (path != "-") file.open(path, std::ios::binary);
  std::ostream& out = path == "-" ? std::cout : file;
  write_orders(out, generator, count, format);
  if (!out.flush()) {
    return Error{ErrorCode::kUnavailable,
                 fmt::format("cannot write {}: {}", path, std::generic_category().message(errno))};
  }
  if (path == "-") return Exit::kDone;
  if (arguments.has("--json")) {
    fmt::print("{{\"written\":{}}}\n", count);
  } else {
    fmt::print("Wrote {} to {}.\n", counted(count, "order"), escape_controls(path));
  }
  return Exit::kDone;
}

struct OutcomeCounts {
  std::uint64_t created = 0;
  std::uint64_t exists = 0;
  std::uint64_t rejected = 0;

  std::uint64_t total() const { return created + exists + rejected; }

  void add(const Result<Outcome>& outcome) {
    if (outcome) {
      ++(outcome->effect == Effect::kCreated ? created : exists);
    } else if (++rejected == 1) {
      print_error("the first rejected order: " + outcome.error().message);
    }
  }
};

Result<OutcomeCounts> send_orders(OrderWriter& writer, const generator::Generator& generator,
                                  std::uint64_t count) {
  BatchSender sender(writer);
  ProgressMeter progress("orders");
  OutcomeCounts counts;
  for (std::uint64_t next = 0; counts.total() < count;) {
    Batch batch;
    for (const std::uint64_t end = std::min(count, next + kBatchOrders); next < end; ++next) {
      batch.commands.emplace_back(generator.order(next));
    }
    const BatchSender::Outcomes outcomes = TRY(sender.exchange(std::move(batch)));
    for (const Result<Outcome>& outcome : outcomes) counts.add(outcome);
    progress.show_bar(counts.total(), count);
  }
  return counts;
}

Result<Exit> generate(const Arguments& arguments, const Settings& settings) {
  const std::uint64_t count = TRY(arguments.number("--count", kCounts, 0));
  const generator::Generator generator(TRY(generator_options(arguments, count)));
  const std::uint64_t rate = TRY(arguments.number("--rate", {1, 2'000}, 0));
  for (const char* other : {"--output", "--start", "--days"}) {
    if (rate > 0 && arguments.has(other))
      return invalid_parameter("--rate", fmt::format("cannot be given with {}", other));
  }
  if (arguments.has("--output")) return generate_file(generator, count, arguments);
  if (arguments.has("--format")) return invalid_parameter("--format", "needs --output");

  const auto client = TRY(connect_to_server(settings));
  if (rate > 0) TRY(simulate_live_shop(*client, generator, count, rate));
  const auto [created, exists, rejected] =
      rate > 0 ? OutcomeCounts{count} : TRY(send_orders(*client, generator, count));
  if (arguments.has("--json")) {
    fmt::print("{{\"created\":{},\"exists\":{},\"rejected\":{}}}\n", created, exists, rejected);
  } else {
    fmt::print("Created {}; {} existed and {} were rejected.\n", counted(created, "order"), exists,
               rejected);
  }
  return rejected == 0 ? Exit::kDone : Exit::kFoundFaults;
}

}  // namespace

Subcommand generate_command() {
  return {
      .name = "generate",
      .summary = "Make up realistic orders, for the server or a file",
      .examples = {"orderbase generate --count 10000",
                   "orderbase generate --count 1000000 --seed 7 --output orders.csv"},
      .flags =
          {
              {"--count", "N", "How many orders", Occurs::kOnce},
              {"--seed", "N", "The same seed gives the same orders (default 1)"},
              {"--output", "FILE", "Write to this file, or - for standard output, not the server"},
              {"--format", "jsonl|csv", "Of the output (default csv for a .csv file, else jsonl)"},
              {"--buyers", "N", "How many buyers to draw from (default 1000000)"},
              {"--sellers", "N", "How many sellers to draw from (default 10000)"},
              {"--products", "N", "The size of the catalogue (default 50000)"},
              {"--hot-seller-share", "SHARE", "The part that goes to seller-0 (default 0.2)"},
              {"--start", "TIME", "When orders begin, about one a second (default 2025-01-01)"},
              {"--days", "N", "Spread the orders over the days up to now, with a daily rhythm"},
              {"--rate", "N", "Play a live shop, with counters, at about this many a second"},
              kJsonFlag,
          },
      .settings = {"server"},
      .run = generate};
}

}  // namespace orderbase::cli
