#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The process's log, on standard error. Each event is one line, whatever bytes it holds.
namespace orderbase {

enum class LogFormat : std::uint8_t { kText, kJson };

struct LogField {
  std::string_view name;
  std::variant<std::string, std::int64_t> value;
};

using LogFields = std::vector<LogField>;

// Call this before any other thread is started.
void set_log_format(LogFormat format);

void log_info(std::string_view message, const LogFields& fields = {});
void log_warning(std::string_view message, const LogFields& fields = {});
void log_error(std::string_view message, const LogFields& fields = {});

}  // namespace orderbase
