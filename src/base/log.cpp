#include "base/log.h"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "base/text.h"

namespace orderbase {
namespace {

class Log {
 public:
  static Log& instance() {
    static Log log;
    return log;
  }

  void set_format(LogFormat format) {
    is_json_ = format == LogFormat::kJson;
    logger_.set_pattern(is_json_ ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})"
                                 : "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v",
                        spdlog::pattern_time_type::utc);
  }

  void write(spdlog::level::level_enum level, std::string_view message, const LogFields& fields) {
    std::string line = escape(message, "");
    for (const auto& [name, value] : fields) {
      const auto* text = std::get_if<std::string>(&value);
      line += is_json_ ? fmt::format(",\"{}\":", name) : fmt::format(" {}=", name);
      line += text != nullptr ? escape(*text, " \"=") : std::to_string(std::get<1>(value));
    }
    logger_.log(level, line);
  }

 private:
  Log() { set_format(LogFormat::kText); }

  // Returns a JSON string. In the text format, plain text without `separators` stays unquoted.
  std::string escape(std::string_view bytes, std::string_view separators) const {
    std::string text = as_utf8(without_passwords(std::string(bytes)));
    const auto needs_quotes = [separators](char c) {
      return (c >= 0 && is_control(c)) || separators.find(c) != std::string_view::npos;
    };
    if (!is_json_ && !text.empty() && std::ranges::none_of(text, needs_quotes)) return text;
    return boost::json::serialize(boost::json::string_view(text));
  }

  spdlog::logger logger_{"orderbase", std::make_shared<spdlog::sinks::stderr_color_sink_mt>()};
  bool is_json_ = false;
};

}  // namespace

void set_log_format(LogFormat format) {
  Log::instance().set_format(format);
}

void log_info(std::string_view message, const LogFields& fields) {
  Log::instance().write(spdlog::level::info, message, fields);
}

void log_warning(std::string_view message, const LogFields& fields) {
  Log::instance().write(spdlog::level::warn, message, fields);
}

void log_error(std::string_view message, const LogFields& fields) {
  Log::instance().write(spdlog::level::err, message, fields);
}

}  // namespace orderbase
