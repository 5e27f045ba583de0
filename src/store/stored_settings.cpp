#include "store/stored_settings.h"

#include <algorithm>
#include <array>

#include "base/log.h"
#include "json/document.h"
#include "json/fields.h"
#include "json/writer.h"

namespace orderbase {
namespace {

constexpr std::uint64_t kSettingFormat = 1;

struct StoredSetting {
  std::optional<std::string> value;
  std::uint64_t version = kMissingVersion;
};

Result<StoredSetting> read_stored_setting(Meta& meta, const std::string& key) {
  const MetaRecord record = TRY(read_meta_record(meta, key, kSettingFormat));
  if (!record.document) return StoredSetting();
  return StoredSetting{TRY(json::text_member(record.document->root(), "value")), record.version};
}

// Calls `may_replace` if the store has another value. The default value needs no record, so most
// stores start without a write.
Result<> store_setting(Meta& meta, const std::string& key, const std::string& value,
                       const std::string& default_value, Result<> (*may_replace)()) {
  std::string record;
  json::Writer out(record);
  out.begin_object().key("format").number(kSettingFormat).key("value").string(value).end_object();
  for (;;) {
    const StoredSetting stored = TRY(read_stored_setting(meta, key));
    if (value == stored.value.value_or(default_value)) return {};
    if (stored.value) TRY(may_replace());
    Result<> saved = meta.change_meta(std::array{MetaChange{key, record, stored.version}});
    if (saved || saved.error().code != ErrorCode::kVersionConflict) return saved;
  }
}

// Sorted, because the order in the configuration file changes nothing.
std::string text_of_lifecycle(const Lifecycle& lifecycle) {
  std::string text;
  json::Writer out(text);
  write_lifecycle(out, lifecycle.sorted());
  return text;
}

Result<> store_lifecycle(Meta& meta, const Lifecycle& lifecycle, Result<> (*may_replace)()) {
  return store_setting(meta, "settings/lifecycle", text_of_lifecycle(lifecycle),
                       text_of_lifecycle(Lifecycle()), may_replace);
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

Result<std::string> counter_retention_of(Meta& meta, const std::optional<std::string>& given) {
  const std::string key = "settings/counter-retention";
  if (!given) return TRY(read_stored_setting(meta, key)).value.value_or("");
  TRY(store_setting(meta, key, *given, "", [] { return Result<>(); }));
  return *given;
}

}  // namespace orderbase
