#include "importer/input/temporary_file.h"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

namespace orderbase::importer {

Result<File> temporary_file() {
  std::error_code failure;
  std::string name = (std::filesystem::temp_directory_path(failure) / "orderbase-XXXXXX").string();
  const int descriptor = failure ? -1 : mkstemp(name.data());
  if (descriptor < 0) return temporary_file_failure();
  unlink(name.c_str());
  File file(fdopen(descriptor, "w+b"));
  if (!file) return temporary_file_failure();
  return file;
}

std::filesystem::path path_of(const File& file) {
  return fmt::format("/proc/self/fd/{}", fileno(file.get()));
}

Error system_failure(std::string_view what) {
  return {ErrorCode::kInvalidParameter,
          fmt::format("{}: {}", what, std::generic_category().message(errno))};
}

Error temporary_file_failure() {
  return system_failure("a temporary file failed; TMPDIR says where they go");
}

}  // namespace orderbase::importer
