#include "cli/wiring/counters.h"

#include <utility>

#include "base/log.h"
#include "cli/output/terminal.h"
#include "json/document.h"
#include "json/fields.h"
#include "store/stored_settings.h"

#ifdef ORDERBASE_REDIS
#include "counters/redis/open.h"
#endif

namespace orderbase::cli {
namespace {

Result<bool> folder_has_counters(std::shared_ptr<kv::Database> database, const Settings& settings) {
  using enum counters::Collection;
  const std::unique_ptr<counters::Engine> engine =
      TRY(counters::embedded::open_engine(std::move(database), {settings.memory.counter_bytes}));
  if (!TRY(engine->names(kCounters, "", 1)).empty()) return true;
  return !TRY(engine->names(kBoards, "", 1)).empty();
}

Result<bool> server_has_counters(client::Client& server) {
  for (const char* collection : {"counters", "boards"}) {
    const Result<std::string> body = server.get({"v1", collection}, {{"limit", "1"}});
    if (!body && body.error().code == ErrorCode::kUnsupported) return false;
    if (!body) return body.error();
    const json::Document page = TRY(json::Document::parse(*body));
    const json::Value names = TRY(json::member(page.root(), "data"));
    if (names.begin() != names.end()) return true;
  }
  return false;
}

// A command that opens the store itself does not connect to Redis just to see if it is empty.
bool may_have_counters_in_redis(const StoreHandle& store, const Settings& settings) {
  if (store.server() == nullptr) return !settings.redis.text.empty();
  return store.server()->system_text("counters").value_or("") == "redis" &&
         server_has_counters(*store.server()).value_or(true);
}

}  // namespace

Result<std::unique_ptr<counters::Engine>> open_redis_counters(const Settings& settings) {
  const RawSetting& url = settings.redis;
  if (url.text.empty()) return std::unique_ptr<counters::Engine>();
#ifdef ORDERBASE_REDIS
  return counters::on_redis::open_engine(TRY(redis::Location::parse(url.text, url.source)));
#else
  return invalid_parameter(url.source, "needs an orderbase that was built with ORDERBASE_REDIS");
#endif
}

Result<std::unique_ptr<counters::Engine>> choose_counter_engine(
    const Settings& settings, std::unique_ptr<counters::Engine> redis,
    std::shared_ptr<kv::Database> database) {
  if (!redis)
    return counters::embedded::open_engine(std::move(database), {settings.memory.counter_bytes});
  if (folder_has_counters(std::move(database), settings).value_or(false)) {
    log_warning(
        "the data folder has counters or boards, which are kept but not served while --redis is "
        "set");
  }
  return redis;
}

Result<counters::Options> counter_options(const Settings& settings, Meta& store) {
  const std::string retention = TRY(counter_retention_of(store, settings.counter_retention));
  return counters::Options{TRY(counters::Retention::parse(retention, "--counter-retention"))};
}

void warn_of_counters_not_exported(const StoreHandle& store, const Settings& settings) {
  if (may_have_counters_in_redis(store, settings)) {
    return print_error(
        "counters and boards are not in the export. They stay in Redis: give a new store's servers "
        "the same --redis");
  }
  Result<bool> has_any = false;
  if (store.server() != nullptr) has_any = server_has_counters(*store.server());
  if (store.database()) has_any = folder_has_counters(store.database(), settings);
  if (!has_any.value_or(true)) return;
  print_error(
      "counters and boards are not in the export, and stay in the data folder. `orderbase backup` "
      "and `restore` take them along; for a sharded store, see \"Moving them\" in "
      "docs/counters.md");
}

void warn_of_counters_not_backed_up(const StoreHandle& store, const Settings& settings) {
  if (may_have_counters_in_redis(store, settings))
    print_error("counters and boards are not in the backup. They are in Redis: back that up too");
}

}  // namespace orderbase::cli
