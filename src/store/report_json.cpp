#include "store/report_json.h"

#include <string>

#include "base/text.h"
#include "json/document.h"
#include "json/members.h"

namespace orderbase {
namespace {

Result<Difference> read_difference(json::Value object) {
  Difference difference;
  difference.what = TRY(json::member(object, "what")).text();
  const json::Value party = TRY(json::member(object, "party"));
  if (!party.is_null()) difference.party = party.text();
  difference.description = TRY(json::member(object, "description")).text();
  return difference;
}

// Damaged data may put any bytes in a report.
void write_difference(json::Writer& out, const Difference& difference) {
  out.begin_object().key("what").string(difference.what);
  if (difference.party.empty()) {
    out.key("party").null();
  } else {
    out.key("party").string(as_utf8(difference.party));
  }
  out.key("description").string(as_utf8(difference.description)).end_object();
}

Result<Decimal> sum_member(json::Value object, std::string_view key) {
  const std::string text = TRY(json::text_member(object, key));
  if (std::optional<Decimal> sum = Decimal::parse_sum(text)) return *std::move(sum);
  return Error{ErrorCode::kUnavailable, excerpt(text) + " in a verify's totals is not an amount"};
}

Result<SymbolTotal> read_symbol_total(json::Value object) {
  SymbolTotal total;
  total.symbol = TRY(json::text_member(object, "symbol"));
  total.orders = TRY(json::count_member(object, "orders"));
  total.amount = TRY(sum_member(object, "amount"));
  total.settled = TRY(sum_member(object, "settled"));
  return total;
}

void write_symbol_total(json::Writer& out, const SymbolTotal& total) {
  out.begin_object().key("symbol").string(as_utf8(total.symbol)).key("orders").number(total.orders);
  out.key("amount").decimal(total.amount).key("settled").decimal(total.settled).end_object();
}

}  // namespace

void write_report(json::Writer& out, const VerifyReport& report) {
  out.begin_object().key("orders").number(report.orders);
  out.key("differences").number(report.differences).key("repaired").number(report.repaired);
  out.key("examples").begin_array();
  for (const Difference& difference : report.examples) write_difference(out, difference);
  out.end_array().key("totals").begin_array();
  for (const SymbolTotal& total : report.totals) write_symbol_total(out, total);
  out.end_array().end_object();
}

void write_report(json::Writer& out, const RebuildReport& report) {
  out.begin_object().key("orders").number(report.orders).end_object();
}

Result<VerifyReport> parse_verify_report(std::string_view text) {
  const json::Document document = TRY(json::Document::parse(text));
  VerifyReport report;
  report.orders = TRY(json::count_member(document.root(), "orders"));
  report.differences = TRY(json::count_member(document.root(), "differences"));
  report.repaired = TRY(json::count_member(document.root(), "repaired"));
  const json::Value examples = TRY(json::member(document.root(), "examples"));
  for (const json::Value example : examples) {
    report.examples.push_back(TRY(read_difference(example)));
  }
  const json::Value totals = TRY(json::member(document.root(), "totals"));
  for (const json::Value total : totals) report.totals.push_back(TRY(read_symbol_total(total)));
  return report;
}

Result<RebuildReport> parse_rebuild_report(std::string_view text) {
  const json::Document document = TRY(json::Document::parse(text));
  return RebuildReport{.orders = TRY(json::count_member(document.root(), "orders"))};
}

}  // namespace orderbase
