#include "system/host.h"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>
#include <utility>

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

namespace orderbase::bench {
namespace {

sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

Result<std::string> read_file(const std::filesystem::path& path) {
  const std::ifstream file(path);
  if (!file) return system_failure("read " + path.string());
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

Result<> write_file(const std::filesystem::path& path, std::string_view text) {
  std::ofstream file(path);
  if (!(file << text << std::flush)) return system_failure("write " + path.string());
  return {};
}

std::optional<std::string> labelled_value(std::string_view text, std::string_view label) {
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    const std::string_view line = text.substr(0, end);
    const std::size_t value = line.find_first_not_of(": \t", label.size());
    if (line.starts_with(label) && value != std::string_view::npos) {
      return std::string(line.substr(value));
    }
    text.remove_prefix(end + 1);
  }
  return std::nullopt;
}

std::uint64_t physical_memory() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

std::string describe_hardware() {
  const std::string processors = read_file("/proc/cpuinfo").value_or("");
  return fmt::format("{}, {} cores, {:.1f} GiB",
                     labelled_value(processors, "model name").value_or("Unnamed processor"),
                     std::thread::hardware_concurrency(),
                     static_cast<double>(physical_memory()) / (1 << 30));
}

std::optional<User> unprivileged_user() {
  constexpr User kNobody{.uid = 65534, .gid = 65534};
  return geteuid() == 0 ? std::optional(kNobody) : std::nullopt;
}

Result<ScratchFolder> ScratchFolder::create_in(const std::filesystem::path& parent) {
  std::string name = std::filesystem::absolute(parent) / "orderbase-bench.XXXXXX";
  if (mkdtemp(name.data()) == nullptr) return system_failure("make a folder in " + parent.string());
  ScratchFolder folder(name);
  const std::optional<User> owner = unprivileged_user();
  if (owner && chown(name.c_str(), owner->uid, owner->gid) != 0) {
    return system_failure("change the owner of " + name);
  }
  return folder;
}

ScratchFolder::ScratchFolder(std::filesystem::path path) : path_(std::move(path)) {}

ScratchFolder::ScratchFolder(ScratchFolder&& other) noexcept
    : path_(std::exchange(other.path_, {})) {}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Result<std::uint16_t> free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  if (bind(probe.number(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      getsockname(probe.number(), reinterpret_cast<sockaddr*>(&address), &size) != 0) {
    return system_failure("find a free port");
  }
  return ntohs(address.sin_port);
}

Result<Descriptor> connect_to_loopback(std::uint16_t port) {
  Descriptor stream(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopback(port);
  const int on = 1;
  if (connect(stream.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      setsockopt(stream.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
      fcntl(stream.number(), F_SETFL, O_NONBLOCK) != 0) {
    return system_failure("connect to the server");
  }
  return stream;
}

}  // namespace orderbase::bench
