#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

#include "base/result.h"

namespace orderbase::importer {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

// Creates a file in TMPDIR and unlinks it, so it disappears however the process ends.
Result<File> temporary_file();

// Returns a path that opens the file again with its own position. It is valid while `file` is open.
std::filesystem::path path_of(const File& file);

// Describes errno, as in "`what`: No space left on device".
Error system_failure(std::string_view what);
Error temporary_file_failure();

}  // namespace orderbase::importer
