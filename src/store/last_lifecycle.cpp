#include "store/last_lifecycle.h"

#include <algorithm>
#include <array>

#include "base/log.h"
#include "json/document.h"
#include "json/members.h"
#include "json/writer.h"

namespace orderbase {
namespace {

constexpr std::uint64_t kLifecycleFormat = 1;
constexpr std::string_view kLifecycleKey = "lifecycle";

// Sorted, because the order in the configuration file changes nothing.
std::string record_of(const Lifecycle& lifecycle) {
  std::vector<Lifecycle::Status> statuses = lifecycle.statuses();
  std::ranges::sort(statuses, {}, &Lifecycle::Status::name);
  std::string text;
  json::Writer out(text);
  out.begin_object().key("format").number(kLifecycleFormat);
  out.key("initial").string(lifecycle.initial()).key("statuses").begin_array();
  for (Lifecycle::Status& status : statuses) {
    out.begin_object().key("name").string(status.name).key("settles").boolean(status.settles);
    std::ranges::sort(status.next);
    out.key("next").begin_array();
    for (const std::string& next : status.next) out.string(next);
    out.end_array().end_object();
  }
  out.end_array().end_object();
  return text;
}

Result<MetaEntry> read_lifecycle_record(Meta& meta) {
  MetaPage page = TRY(meta.read_meta({.prefix = std::string(kLifecycleKey), .limit = 1}));
  if (page.entries.empty()) return MetaEntry{std::string(kLifecycleKey)};
  const json::Document record = TRY(json::Document::parse(page.entries[0].value));
  if (TRY(json::count_member(record.root(), "format")) > kLifecycleFormat) {
    return Error{ErrorCode::kUnsupported,
                 "the record of the lifecycle is in a newer format; upgrade orderbase"};
  }
  return std::move(page.entries[0]);
}

// `may_replace` is asked if the store has another.
template <typename MayReplace>
Result<> store_lifecycle(Meta& meta, const Lifecycle& lifecycle, const MayReplace& may_replace) {
  const std::string record = record_of(lifecycle);
  for (;;) {
    const MetaEntry stored = TRY(read_lifecycle_record(meta));
    // The default needs no record, so most stores start without a write.
    const bool has_record = stored.version != kMissingVersion;
    if (record == (has_record ? stored.value : record_of(Lifecycle()))) return {};
    if (has_record) TRY(may_replace());
    Result<> saved = meta.change_meta(std::array{MetaChange{stored.key, record, stored.version}});
    if (saved || saved.error().code != ErrorCode::kVersionConflict) return saved;
  }
}

}  // namespace

Result<> set_lifecycle(Meta& meta, const Lifecycle& lifecycle) {
  return store_lifecycle(meta, lifecycle, [] {
    log_warning("the lifecycle differs from the one that the store had, and replaces it");
    return Result<>();
  });
}

Result<> check_lifecycle(Meta& meta, const Lifecycle& lifecycle) {
  return store_lifecycle(meta, lifecycle, []() -> Result<> {
    return invalid_parameter(
        "--config",
        "must name the file with this store's [lifecycle], or its orders would "
        "settle by other rules. To change the lifecycle, start a server with "
        "the new one first");
  });
}

}  // namespace orderbase
