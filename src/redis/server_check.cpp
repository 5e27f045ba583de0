#include "redis/server_check.h"

#include <array>
#include <chrono>
#include <string>
#include <vector>

#include <fmt/core.h>

namespace orderbase::redis {
namespace {

constexpr std::chrono::milliseconds kInfoTimeout(2'000);

// Returns the value of a "name:value" line of INFO, or nothing if it is missing.
std::string_view info_field(const Reply& info, std::string_view name) {
  const std::string start = fmt::format("\n{}:", name);
  const std::size_t found = info.text.find(start);
  if (found == std::string::npos) return {};
  const std::string_view rest = std::string_view(info.text).substr(found + start.size());
  return rest.substr(0, rest.find_first_of("\r\n"));
}

}  // namespace

Result<ServerInfo> check_server(Connection& connection, bool accepts_loss) {
  const Command ask_info("INFO");
  const std::array commands{&ask_info};
  const Result<std::vector<Reply>> replies = connection.exchange(commands, kInfoTimeout);
  if (!replies) return Error{ErrorCode::kUnavailable, replies.error().message};
  const Reply& info = replies->front();
  const ServerInfo server{.is_replica = info_field(info, "role") == "slave",
                          .has_append_only_file = info_field(info, "aof_enabled") == "1"};
  if (accepts_loss) return server;

  if (info.text.starts_with("BUSY"))
    return connection.failure(ErrorCode::kUnavailable, "says: " + info.text);
  const std::string_view policy = info_field(info, "maxmemory_policy");
  if (policy.empty()) {
    return connection.failure(
        ErrorCode::kUnsupported,
        "does not tell whether it can evict counters and boards. Allow its user INFO (+info), or "
        "put accept_loss=true in the URL");
  }
  // Only the cache's keys expire, so a volatile- policy evicts no others.
  if (policy == "noeviction" || policy.starts_with("volatile-")) return server;
  return connection.failure(ErrorCode::kUnsupported,
                            fmt::format("can evict counters and boards. Set maxmemory-policy to "
                                        "noeviction (it is {}), or put accept_loss=true in the URL",
                                        policy));
}

}  // namespace orderbase::redis
