#include "store/last_verify.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/log.h"
#include "json/document.h"
#include "json/members.h"

namespace orderbase {
namespace {

constexpr std::uint64_t kLastVerifyFormat = 1;

std::string record_key(VerifyKind kind) {
  return fmt::format("verify/last/{}", name_of(kind));
}

Result<> save_verify(Meta& meta, VerifyKind kind, const VerifyReport& report) {
  const Remembered before = TRY(recall_verify(meta, kind));
  LastVerify last = kind == VerifyKind::kFull ? LastVerify() : before.last.value_or(LastVerify());
  // The next one looks at other orders, so it says nothing of what this one has left.
  if (kind == VerifyKind::kIncremental)
    last = {.differences = last.differences - std::min(last.repaired, last.differences)};
  last = {before.now, last.orders + report.orders, last.differences + report.differences,
          last.repaired + report.repaired};
  std::string text;
  json::Writer out(text);
  write_last_verify(out, last);
  TRY(meta.change_meta(std::array{MetaChange{record_key(kind), text, before.version}}));
  if (kind != VerifyKind::kFull || report.differences > report.repaired) return {};
  for (const VerifyKind partial : {VerifyKind::kContinuous, VerifyKind::kIncremental}) {
    const Remembered sums = TRY(recall_verify(meta, partial));
    if (!sums.last || (partial == VerifyKind::kIncremental && sums.last->differences == 0))
      continue;
    TRY(meta.change_meta(std::array{MetaChange{record_key(partial), std::nullopt, sums.version}}));
  }
  return {};
}

}  // namespace

void remember_verify(Meta& meta, VerifyKind kind, const VerifyReport& report) {
  if (const Result<> saved = save_verify(meta, kind, report); !saved)
    log_warning("the verify's result was not stored: " + saved.error().message);
}

Result<Remembered> recall_verify(Meta& meta, VerifyKind kind) {
  const MetaPage page = TRY(meta.read_meta({.prefix = record_key(kind), .limit = 1}));
  if (page.entries.empty()) return Remembered{.now = page.now};
  const json::Document record = TRY(json::Document::parse(page.entries[0].value));
  const json::Value root = record.root();
  if (TRY(json::count_member(root, "format")) > kLastVerifyFormat) {
    return Error{ErrorCode::kUnsupported,
                 "the record of the last verify is in a newer format; upgrade orderbase"};
  }
  LastVerify last;
  last.at = TRY(parse_time(TRY(json::text_member(root, "at")), "at"));
  last.orders = TRY(json::count_member(root, "orders"));
  last.differences = TRY(json::count_member(root, "differences"));
  last.repaired = TRY(json::count_member(root, "repaired"));
  return Remembered{last, page.now, page.entries[0].version};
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

}  // namespace orderbase
