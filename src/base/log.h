#pragma once

#include <string_view>

// The process's log, on standard error.
namespace orderbase {

void log_info(std::string_view message);
void log_warning(std::string_view message);
void log_error(std::string_view message);

}  // namespace orderbase
