#include "store/last_verify.h"

#include <array>

#include "base/log.h"
#include "json/document.h"
#include "json/members.h"
#include "json/writer.h"

namespace orderbase {
namespace {

constexpr const char* kLastVerifyKey = "verify/last";
constexpr std::uint64_t kLastVerifyFormat = 1;

Result<> save_verify(Meta& meta, const VerifyReport& report) {
  const MetaPage page = TRY(meta.read_meta({.prefix = kLastVerifyKey, .limit = 1}));
  std::string text;
  json::Writer out(text);
  out.begin_object().key("format").number(kLastVerifyFormat).key("at").time(page.now);
  out.key("orders").number(report.orders).key("differences").number(report.differences);
  out.end_object();
  const std::uint64_t version = page.entries.empty() ? kMissingVersion : page.entries[0].version;
  return meta.change_meta(std::array{MetaChange{kLastVerifyKey, text, version}});
}

}  // namespace

void remember_verify(Meta& meta, const VerifyReport& report) {
  if (const Result<> saved = save_verify(meta, report); !saved)
    log_warning("the verify's result was not stored: " + saved.error().message);
}

Result<std::optional<std::string>> last_verify_json(Meta& meta) {
  const MetaPage page = TRY(meta.read_meta({.prefix = kLastVerifyKey, .limit = 1}));
  if (page.entries.empty()) return std::nullopt;
  const json::Document record = TRY(json::Document::parse(page.entries[0].value));
  if (TRY(json::count_member(record.root(), "format")) <= kLastVerifyFormat)
    return page.entries[0].value;
  return Error{ErrorCode::kUnsupported,
               "the record of the last verify is in a newer format; upgrade orderbase"};
}

}  // namespace orderbase
