#include "backends/sql.h"

#include <fstream>
#include <random>
#include <sstream>
#include <variant>

#include <fmt/format.h>
#include <unistd.h>

#include "data/columns.h"
#include "system/host.h"
#include "system/process.h"

namespace orderbase::bench {
namespace {

std::vector<std::string> paragraphs(const std::string& text) {
  std::vector<std::string> found(1);
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.empty()) found.emplace_back();
    found.back() += line + '\n';
  }
  return found;
}

struct Translator {
  BatchEncoder encode_batch;

  Request operator()(const Create& create) const { return {"create", cells_of(create.order), 1}; }

  Request operator()(const CreateBatch& batch) const {
    std::vector<Row> orders;
    orders.reserve(batch.orders.size());
    for (const CreateOrder& order : batch.orders) orders.push_back(cells_of(order));
    return {"create_batch", encode_batch(orders), orders.size()};
  }

  Request operator()(const Get& get) const { return {"get", {std::to_string(get.id)}, 1}; }

  Request operator()(const Page& page) const {
    Request request = about(page.list, page.number == 1 ? "page" : "later_page");
    if (page.number > 1) request.parts.push_back(std::to_string((page.number - 1) * kPageSize));
    return request;
  }

  Request operator()(const Total& total) const { return about(total.list, "total"); }

  Request operator()(const BalanceOf& balance) const {
    return {"balance", {balance.party, balance.symbol}, 1};
  }

  Request operator()(const Report& report) const {
    return {report.kind == ReportKind::kTopSellers ? "top_sellers" : "by_day",
            {std::to_string(report.from), std::to_string(report.to)}};
  }

  static Request about(const List& list, std::string_view what) {
    if (!list.filter) return {fmt::format("{}_{}", name_of(list.role), what), {list.party}};
    return {fmt::format("{}_filtered_{}", name_of(list.role), what),
            {list.party, list.filter->type, list.filter->symbol, list.filter->status}};
  }
};

// No cell holds a tab or a line break: names cannot, and JSON escapes them.
std::string bulk_line(OrderId id, const Row& cells) {
  std::string line = std::to_string(id);
  for (const std::string& cell : cells) {
    line += '\t';
    for (const char next : cell) {
      if (next == '\\') line += '\\';
      line += next;
    }
  }
  line += '\n';
  return line;
}

Result<std::vector<OrderId>> write_bulk_file(const std::filesystem::path& path,
                                             const Orders& orders, std::uint64_t count) {
  std::ofstream file(path);
  std::vector<OrderId> ids;
  ids.reserve(count);
  for (std::uint64_t index = 0; index < count && file; ++index) {
    if (interrupted()) return failure("interrupted");
    file << bulk_line(ids.emplace_back(index + 1), cells_of(orders.at(index)));
  }
  if (!file.flush()) return system_failure("write " + path.string());
  sync();
  return ids;
}

}  // namespace

std::map<std::string, std::string> named_statements(const std::string& text) {
  constexpr std::string_view kMarker = "-- name: ";
  std::map<std::string, std::string> statements;
  std::istringstream lines(text);
  std::string name;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(kMarker)) name = line.substr(kMarker.size());
    if (!name.empty() && !line.starts_with("--")) statements[name] += line + '\n';
  }
  return statements;
}

Result<SqlScripts> SqlScripts::read(std::string_view peer) {
  const std::filesystem::path folder = std::filesystem::path(ORDERBASE_BENCH_SQL) / peer;
  SqlScripts scripts;
  scripts.settings = TRY(read_file(folder / "server.conf"));
  scripts.schema = TRY(read_file(folder / "schema.sql"));
  scripts.load = paragraphs(TRY(read_file(folder / "load.sql")));
  scripts.warm = paragraphs(TRY(read_file(folder / "warm.sql")));
  scripts.disk = TRY(read_file(folder / "disk.sql"));
  scripts.statements = named_statements(TRY(read_file(folder / "statements.sql")));
  return scripts;
}

Request sql_request(const Query& query, BatchEncoder encode_batch) {
  return std::visit(Translator{encode_batch}, query);
}

Result<Loaded> SqlScripts::load_orders(
    const std::filesystem::path& folder, const Orders& orders, std::uint64_t count,
    const std::function<Result<>(const std::string&)>& execute) const {
  const std::filesystem::path path = folder / "orders.tsv";
  Loaded loaded{TRY(write_bulk_file(path, orders, count))};
  TRY(execute(schema));
  const auto started = std::chrono::steady_clock::now();
  for (const std::string& step : load) TRY(execute(step));
  loaded.time = std::chrono::steady_clock::now() - started;
  for (const std::string& step : warm) TRY(execute(step));
  remove(path);
  return loaded;
}

Result<> check_row_count(const Request& request, std::size_t rows) {
  if (rows >= request.min_rows) return {};
  return failure(fmt::format("{} gave {} rows, not {}", request.kind, rows, request.min_rows));
}

Result<std::string> single_value(const Answer& answer) {
  if (answer.size() != 1 || answer[0].size() != 1) return failure("the answer is not one value");
  return answer[0][0];
}

std::string random_password() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace orderbase::bench
