#include "store/maintenance.h"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "base/threads.h"
#include "json/document.h"
#include "json/fields.h"

namespace orderbase {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kLastVerifyFormat = 1;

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

std::string last_verify_key(VerifyKind kind) {
  return fmt::format("{}{}", kLastVerifyPrefix, name_of(kind));
}

Result<> update_last_verify(Meta& meta, VerifyKind kind, const VerifyReport& report) {
  const LastVerifyRecord before = TRY(read_last_verify(meta, kind));
  LastVerify last = kind == VerifyKind::kFull ? LastVerify() : before.last.value_or(LastVerify());
  // An incremental verify checks other orders than the last, so unrepaired differences carry over.
  if (kind == VerifyKind::kIncremental)
    last = {.differences = last.differences - std::min(last.repaired, last.differences)};
  last = {before.now, last.orders + report.orders, last.differences + report.differences,
          last.repaired + report.repaired};
  std::string text;
  json::Writer out(text);
  write_last_verify(out, last);
  TRY(meta.change_meta(std::array{MetaChange{last_verify_key(kind), text, before.version}}));
  if (kind != VerifyKind::kFull || report.differences > report.repaired) return {};
  for (const VerifyKind partial : {VerifyKind::kContinuous, VerifyKind::kIncremental}) {
    const LastVerifyRecord stored = TRY(read_last_verify(meta, partial));
    if (!stored.last || (partial == VerifyKind::kIncremental && stored.last->differences == 0))
      continue;
    TRY(meta.change_meta(
        std::array{MetaChange{last_verify_key(partial), std::nullopt, stored.version}}));
  }
  return {};
}

Result<> verify_if_due(Store& store, const VerifyOptions& options, Timestamp every_ms,
                       const std::stop_token& stop) {
  const LastVerifyRecord before = TRY(read_last_verify(store, options.kind));
  if (before.last && before.now - before.last->at < every_ms) return {};
  const VerifyReport report = TRY(store.verify(stop, options));
  save_last_verify(store, options.kind, report);
  if (report.examples.empty()) return {};
  log_warning(fmt::format("the {} verify found {} differences, such as: {}", name_of(options.kind),
                          report.differences, report.examples.front().description));
  return {};
}

std::jthread keep_verifying(Store& store, const VerifyOptions& options, Timestamp every_ms) {
  return std::jthread([&store, options, every_ms](const std::stop_token& stop) {
    for (auto pause = 0s; pause_for(pause, stop);) {
      const Result<> done = verify_if_due(store, options, every_ms, stop);
      const bool has_failed = !done && done.error().code != ErrorCode::kOverloaded;
      if (has_failed && !stop.stop_requested())
        log_warning(
            fmt::format("the {} verify failed: {}", name_of(options.kind), done.error().message));
      pause = has_failed ? 30s : (done && every_ms == 0 ? 0s : 1s);
    }
  });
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

void save_last_verify(Meta& meta, VerifyKind kind, const VerifyReport& report) {
  if (const Result<> saved = update_last_verify(meta, kind, report); !saved)
    log_warning("the verify's result was not stored: " + saved.error().message);
}

Result<LastVerifyRecord> read_last_verify(Meta& meta, VerifyKind kind) {
  const MetaRecord record = TRY(read_meta_record(meta, last_verify_key(kind), kLastVerifyFormat));
  if (!record.document) return LastVerifyRecord{.now = record.now};
  const json::Value root = record.document->root();
  LastVerify last;
  last.at = TRY(parse_time(TRY(json::text_member(root, "at")), "at"));
  last.orders = TRY(json::count_member(root, "orders"));
  last.differences = TRY(json::count_member(root, "differences"));
  last.repaired = TRY(json::count_member(root, "repaired"));
  return LastVerifyRecord{last, record.now, record.version};
}

void write_last_verify(json::Writer& out, const std::optional<LastVerify>& last) {
  if (!last) {
    out.null();
    return;
  }
  out.begin_object().key("format").number(kLastVerifyFormat).key("at").time(last->at);
  out.key("orders").number(last->orders).key("differences").number(last->differences);
  out.key("repaired").number(last->repaired).end_object();
}

std::vector<std::jthread> start_verifying(Store& store, const VerifySchedule& schedule) {
  std::vector<std::jthread> threads;
  if (const auto every = schedule.full_every_ms)
    threads.push_back(keep_verifying(store, {.rate = schedule.rate}, *every));
  if (const auto every = schedule.incremental_every_ms)
    threads.push_back(
        keep_verifying(store, {.kind = VerifyKind::kIncremental, .rate = schedule.rate}, *every));
  if (schedule.is_continuous)
    threads.push_back(keep_verifying(store, {VerifyKind::kContinuous}, 0));
  return threads;
}

}  // namespace orderbase
