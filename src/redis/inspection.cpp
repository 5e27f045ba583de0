#include "redis/inspection.h"

#include <chrono>
#include <string>
#include <vector>

#include <fmt/format.h>

namespace orderbase::redis {
namespace {

constexpr std::chrono::milliseconds kInspectionPatience(2'000);

// Of the lines "name:value" that INFO gives. Empty if there is none.
std::string_view info_field(const Reply& info, std::string_view name) {
  const std::string start = fmt::format("\n{}:", name);
  const std::size_t found = info.text.find(start);
  if (found == std::string::npos) return {};
  const std::string_view rest = std::string_view(info.text).substr(found + start.size());
  return rest.substr(0, rest.find_first_of("\r\n"));
}

// Empty if CONFIG GET was refused, as it is on most managed servers.
std::string_view config_value(const Reply& reply) {
  return reply.elements.size() == 2 ? std::string_view(reply[1].text) : "";
}

}  // namespace

Result<Inspection> inspect(Connection& connection, bool accepts_loss) {
  const Command ask_info("INFO");
  const Command ask_syncing("CONFIG", "GET", "appendfsync");
  const Command ask_pausing("CONFIG", "GET", "no-appendfsync-on-rewrite");
  std::vector<const Command*> commands{&ask_info};
  if (!accepts_loss) commands.insert(commands.end(), {&ask_syncing, &ask_pausing});
  const Result<std::vector<Reply>> replies = connection.exchange(commands, kInspectionPatience);
  if (!replies) return Error{ErrorCode::kUnavailable, replies.error().message};
  const Reply& info = replies->front();
  Inspection inspection{.is_replica = info_field(info, "role") == "slave"};
  if (accepts_loss) return inspection;

  if (info.text.starts_with("BUSY"))
    return connection.failure(ErrorCode::kUnavailable, "says: " + info.text);
  const std::string_view policy = info_field(info, "maxmemory_policy");
  if (policy.empty()) {
    return connection.failure(
        ErrorCode::kUnsupported,
        "does not tell whether it can lose counters and boards. Allow its user INFO (+info), or "
        "put accept_loss=true in the URL");
  }
  const std::string_view syncing = config_value((*replies)[1]);
  std::vector<std::string> changes;
  // Only the cache's keys have an expiry, so a volatile- policy takes no others.
  if (policy != "noeviction" && !policy.starts_with("volatile-"))
    changes.push_back(fmt::format("maxmemory-policy to noeviction (it is {})", policy));
  if (info_field(info, "aof_enabled") != "1") changes.emplace_back("appendonly to yes");
  if (!syncing.empty() && syncing != "always")
    changes.push_back(fmt::format("appendfsync to always (it is {})", syncing));
  if (config_value((*replies)[2]) == "yes") changes.emplace_back("no-appendfsync-on-rewrite to no");
  if (!changes.empty()) {
    return connection.failure(
        ErrorCode::kUnsupported,
        fmt::format("can lose counters and boards that it has acknowledged. Set {}, or put "
                    "accept_loss=true in the URL",
                    fmt::join(changes, " and ")));
  }
  inspection.hides_syncing = syncing.empty();
  return inspection;
}

}  // namespace orderbase::redis
