#pragma once

#include <span>
#include <string_view>

// Files that are compiled into the binary. cmake/EmbedConsole.cmake writes the definitions.
namespace orderbase::api {

struct StaticFile {
  std::string_view path;
  std::string_view hash;  // of the content, for the ETag
  std::string_view content;
};

// The paths are relative to console/.
std::span<const StaticFile> console_files();
StaticFile openapi_base();

}  // namespace orderbase::api
