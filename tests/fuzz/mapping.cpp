// Options such as "map amount=Total", one a line, then an empty line and the file to import. An
// input that starts with "?" is a single cell, for the readers of values.

#include <algorithm>
#include <array>
#include <fstream>

#include <fmt/core.h>

#include "fuzz/fuzz.h"
#include "importer/fold/fold.h"
#include "importer/plan/task_reader.h"
#include "importer/values/scanner.h"
#include "orders/command_json.h"
#include "orders/lifecycle.h"
#include "orders/order_json.h"

namespace orderbase::fuzz {
namespace {

namespace im = importer;

std::string significant_digits(std::string_view text) {
  std::string digits;
  std::ranges::copy_if(text, std::back_inserter(digits), im::is_digit);
  return digits.erase(0, digits.find_first_not_of('0'));
}

// No digit may be lost or made up, and the decimal mark alone says where the point goes.
void check_number_cell(std::string_view text, im::DecimalMark mark) {
  const Result<im::Number> number = im::read_number(text, mark, "amount");
  if (!number) return check_refusal(number.error());
  const im::MarkHint hint = im::mark_hint(text);
  REQUIRE(hint != (mark == im::DecimalMark::kPoint ? im::MarkHint::kComma : im::MarkHint::kPoint));
  std::string bare(text);
  bare.erase(bare.find(number->currency), number->currency.size());
  if (bare.find_first_of("eE") != std::string::npos) return;
  REQUIRE(significant_digits(number->value.to_string()) == significant_digits(bare));
  const std::string decimals =
      bare.substr(std::min(bare.size(), bare.find(static_cast<char>(mark))));
  REQUIRE(number->value.scale() == std::ranges::count_if(decimals, im::is_digit));
  const bool has_minus =
      bare.find_first_of("-(") != std::string::npos || bare.find("−") != bare.npos;
  REQUIRE(number->value.is_zero() || has_minus == (number->value.sign() < 0));
}

// A time that is read without --date-order must not be another with one.
void check_time_cell(std::string_view text) {
  const Result<Timestamp> unaided = im::read_time(text, {}, "created_at");
  if (!unaided) check_refusal(unaided.error());
  const Result<Timestamp> standard = parse_time(text, "created_at");
  if (standard && unaided) REQUIRE(*unaided == *standard);
  const im::DateOrderHint hint = im::date_order_hint(text);
  for (const im::DateOrder order :
       {im::DateOrder::kDmy, im::DateOrder::kMdy, im::DateOrder::kYmd}) {
    const Result<Timestamp> time = im::read_time(text, {.order = order}, "created_at");
    if (time && unaided) REQUIRE(*time == *unaided);
    if (time && !unaided) REQUIRE(hint.is_ambiguous);
  }
}

void check_template(std::string_view text) {
  std::string joined;
  for (const im::TemplatePart& part : im::parse_template(text))
    joined += part.is_column ? "{" + part.text + "}" : part.text;
  REQUIRE(joined == text);
}

void add_option(im::UserOptions& user_options, std::string_view line) {
  const std::string_view option = line.substr(0, line.find(' '));
  const std::string_view rest = line.substr(std::min(line.size(), option.size() + 1));
  const std::string name(rest.substr(0, rest.find('=')));
  const std::string value(rest.substr(std::min(rest.size(), name.size() + 1)));
  if (const Result<im::Field> field = im::field_named(name)) {
    if (option == "map") user_options.columns[*field] = value;
    if (option == "set") user_options.constants[*field] = value;
    if (option == "default") user_options.defaults[*field] = value;
  }
  if (option == "status") user_options.statuses[name] = value;
  if (option == "swap") user_options.swap_when.push_back({name, value});
  if (option == "skip") user_options.skip_when.push_back({name, value});
  if (option == "decimal") user_options.decimal_mark = im::DecimalMark::kComma;
  if (option == "order") user_options.date_order = im::date_order_named(name);
  if (option == "delimiter" && (name == ";" || name == " "))
    user_options.delimiter = std::string(name);
  if (option == "no-header") user_options.has_header = false;
  if (option == "update") user_options.update = true;
  check_template(value);
}

std::string result_of(const im::RowSet& row_set, const im::ReadSpec& spec) {
  if (row_set.action != im::RowSet::Action::kImport) {
    REQUIRE(is_utf8(row_set.reason));
    return row_set.reason;
  }
  const Result<Command> command = im::fold(row_set, spec, /*job_start=*/0);
  if (!command) {
    check_refusal(command.error());
    return command.error().message;
  }
  const auto* create = std::get_if<CreateOrder>(&*command);
  if (create == nullptr) return exported(std::get<RestoreOrder>(*command).order);
  std::string body;
  json::Writer out(body);
  write_create(out, *create);
  // One order that is not JSON would spoil its whole batch on the way to a server.
  required(parse_batch("{\"orders\":[" + body + "]}", std::nullopt));
  return body;
}

// Returns the result of each row set, sorted, or nothing if the file is refused.
std::optional<Seeds> results_of(const std::string& file, const im::UserOptions& user_options,
                                const im::SurveyOptions& options) {
  const Result<im::Plan> plan = im::make_plan({&file, 1}, user_options, Lifecycle(), options);
  if (!plan) {
    check_refusal(plan.error());
    return std::nullopt;
  }
  Seeds results;
  std::uint64_t rows = 0;
  for (const im::Task& task : plan->tasks) {
    // The survey promises that nothing stops an import once it has begun to write.
    im::TaskReader reader = required(im::TaskReader::open(*plan, task, {}));
    while (const std::optional<im::RowSet> row_set = required(reader.next())) {
      rows += row_set->rows.size();
      results.push_back(fmt::format("{} {}", row_set->rows.front().line(),
                                    result_of(*row_set, plan->files[task.file].spec)));
    }
  }
  REQUIRE(rows == plan->rows);
  std::ranges::sort(results);
  return results;
}

void check_mapping(std::string_view input) {
  if (input.starts_with('?')) {
    check_number_cell(input.substr(1), im::DecimalMark::kPoint);
    check_number_cell(input.substr(1), im::DecimalMark::kComma);
    return check_time_cell(input.substr(1));
  }
  im::UserOptions user_options;
  for (std::string_view line; !(line = take_line(input)).empty();) {
    if (!is_utf8(line)) return;  // as the command line does
    add_option(user_options, line);
  }
  const std::string file = scratch_folder() / "orders";
  std::filesystem::remove(file);  // some file systems sync a file that is written over
  std::ofstream(file) << input;
  // The results must not depend on where the file is cut into chunks.
  const std::optional<Seeds> whole = results_of(file, user_options, {.threads = 1});
  if (whole) REQUIRE(results_of(file, user_options, {.chunk_bytes = 64, .threads = 1}) == whole);
}

Seeds mapping_seeds() {
  return {"?(1,234.50) USD",
          "?-1.234,5 €",
          "?12'345.60E-02",
          "?Thu Mar 14 10:00:00 UTC 2024",
          "?3/4/25 5:41 PM +08:00",
          "?2025年1月15日 下午5时41分",
          "?2025-01-15T17:41:00.25-05:00",
          "?1736962860123",
          R"(set symbol=GBP
set seller=shop
order dmy

InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID,Country
536365,85123A,"Heart, ""white""",6,1/12/2010 08:26,2.55,17850,UK
536366,22633,Warmer,-1,13/12/2010 08:28,1.85,17851,France
536365,71053,Lantern,6,1/12/2010 08:26,3.39,17850,UK
Total,,,11,,,,
)",
          R"(map created_at={Day} {Time}
map ref={Day}-{2}
map amount=Sum (EUR)
default buyer=guest
status done=completed
swap Side=sell
skip Side=void
decimal
update

Day;No;Time;Sum (EUR);Side;Status;Buyer;Seller;Refunded
2025-01-15;1;17:41;1.234,50;buy;done;;shop;0,50
2025-01-15;2;17:42;3,00;sell;paid;ada;shop;
2025-01-16;3;09:00;x;void;;;;;
)",
          "no-header\ndelimiter  \nmap buyer=1\nmap amount=2\nset symbol=X\n\nada  1.5\r\nbo 2\r\n",
          R"(map item.sku=products[].sku
map buyer=customer.id

{"id":1,"customer":{"id":7},"currency":"USD","total":3,"products":[{"sku":"a","qty":2,"price":1.5}]}
{"id":2,"customer":{"id":"b"},"currency":"USD","total":"4","note":[1],"products":[]}
{"id":3,"customer":
)",
          R"(
{"orders": [{"ref":"a","buyer":"x","seller":"y","symbol":"X","amount":"1","detail":{"k":"v"},
 "created_at":"2025-01-15T17:41:00Z","items":[{"name":"n","quantity":1,"price":1}]}]})"};
}

}  // namespace

const Target kMapping{"mapping", check_mapping, mapping_seeds};

}  // namespace orderbase::fuzz
