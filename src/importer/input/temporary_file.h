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

// In TMPDIR. It has no name, so it is gone once it is closed, however the process ends.
Result<File> temporary_file();

// Opens the file again, with a position of its own, for as long as it is open.
std::filesystem::path path_of(const File& file);

// The last system error, as "`what`: No space left on device".
Error system_failure(std::string_view what);
Error temporary_file_failure();

}  // namespace orderbase::importer
