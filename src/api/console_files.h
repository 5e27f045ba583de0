#pragma once

#include <span>
#include <string_view>

namespace orderbase::api {

struct ConsoleFile {
  std::string_view path;  // within console/
  std::string_view hash;
  std::string_view content;
};

// The build makes its definition, with cmake/EmbedConsole.cmake.
std::span<const ConsoleFile> console_files();

}  // namespace orderbase::api
