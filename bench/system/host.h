#pragma once

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <sys/types.h>

#include "base/error.h"
#include "base/result.h"

// The system folder wraps the machine that the benchmark runs on: files, sockets and child
// processes. Everything that it creates is temporary. A crash may leave a scratch folder behind.
namespace orderbase::bench {

Result<std::string> read_file(const std::filesystem::path& path);
Result<> write_file(const std::filesystem::path& path, std::string_view text);

// Returns the rest of the first line that starts with `label`, without leading colons and blanks.
std::optional<std::string> labelled_value(std::string_view text, std::string_view label);

std::uint64_t physical_memory();
// Returns a line such as "AMD EPYC, 2 cores, 23.5 GiB".
std::string describe_hardware();

struct User {
  uid_t uid;
  gid_t gid;
};

// Databases refuse to run as root. Returns the user to run them as, or nothing if this is not root.
std::optional<User> unprivileged_user();

// A new private folder, owned by unprivileged_user(). Destroying it removes it with its contents.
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

// Every error ends the benchmark, so only the message matters.
inline Error failure(std::string message) {
  return {.code = ErrorCode::kUnavailable, .message = std::move(message)};
}

// Returns the error in errno, for the system call that was just made.
inline Error system_failure(std::string_view action) {
  const std::string reason = std::generic_category().message(errno);
  return failure("cannot " + std::string(action) + ": " + reason);
}

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// Returns a loopback port that is free at this moment.
Result<std::uint16_t> free_port();

// Returns a non-blocking connection with TCP_NODELAY.
Result<Descriptor> connect_to_loopback(std::uint16_t port);

}  // namespace orderbase::bench
