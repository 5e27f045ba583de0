#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <sys/types.h>

#include "base/result.h"

// What the benchmark needs from the machine that it runs on.
namespace orderbase::bench {

Result<std::string> read_file(const std::filesystem::path& path);
Result<> write_file(const std::filesystem::path& path, std::string_view text);

// The rest of the first line that starts with `label`, without the colon and blanks that lead it.
std::optional<std::string> labelled_value(std::string_view text, std::string_view label);

std::uint64_t physical_memory();
// "AMD EPYC, 2 cores, 23.5 GiB"
std::string describe_hardware();

struct User {
  uid_t uid;
  gid_t gid;
};

// Whom databases run as when the benchmark runs as root, which they refuse. Otherwise none.
std::optional<User> unprivileged_user();

// A new private folder that belongs to unprivileged_user(), removed with all that it holds.
class ScratchFolder {
 public:
  static Result<ScratchFolder> create_in(const std::filesystem::path& parent);

  ScratchFolder(ScratchFolder&& other) noexcept;
  ScratchFolder& operator=(ScratchFolder&&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  explicit ScratchFolder(std::filesystem::path path);

  std::filesystem::path path_;
};

}  // namespace orderbase::bench
