#include "base/log.h"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

namespace orderbase {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("orderbase", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

}  // namespace

void log_info(std::string_view message) {
  logger().info(message);
}

void log_warning(std::string_view message) {
  logger().warn(message);
}

void log_error(std::string_view message) {
  logger().error(message);
}

}  // namespace orderbase
