#include "cli/counters.h"

#include <utility>

#ifdef ORDERBASE_REDIS
#include "counters/redis/open.h"
#endif

namespace orderbase::cli {
namespace {

Result<std::unique_ptr<counters::Engine>> open_redis([[maybe_unused]] const GivenSetting& url) {
#ifdef ORDERBASE_REDIS
  return counters::on_redis::open_engine(TRY(redis::Location::parse(url.text, url.source)));
#else
  return invalid_parameter(url.source, "needs an orderbase that was built with ORDERBASE_REDIS");
#endif
}

}  // namespace

Result<std::unique_ptr<counters::Counters>> open_counters(const Settings& settings,
                                                          std::shared_ptr<kv::Database> database) {
  std::unique_ptr<counters::Engine> engine =
      TRY(settings.redis.text.empty() ? counters::embedded::open_engine(
                                            std::move(database), {settings.memory.counter_bytes})
                                      : open_redis(settings.redis));
  return std::make_unique<counters::Counters>(std::move(engine),
                                              counters::Options{settings.counter_retention});
}

}  // namespace orderbase::cli
