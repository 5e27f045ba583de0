#include "redis/client.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "redis/server_check.h"

namespace orderbase::redis {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr auto kReplyTimeout = 2000ms;
// Extends the timeout; even a slow server is faster.
constexpr std::size_t kWordsPerMillisecond = 50;
constexpr auto kMaxSlotMigration = 2s;
constexpr int kMaxRedirections = 8;

// After these errors the command has not run, and another server may have become the primary.
constexpr auto kNotServing =
    std::to_array<std::string_view>({"READONLY", "MASTERDOWN", "CLUSTERDOWN", "LOADING"});

// A command, with its retries so far and, at last, its result.
struct PendingCommand {
  const Command* command;
  std::optional<Result<Reply>> result;
  std::optional<Address> redirected_to;
  bool needs_asking = false;  // its slot is moving, and the new node takes it only after ASKING
  int redirections = 0;
  bool has_failed = false;
};

// One call of Client::run_each().
class Dispatch {
 public:
  Dispatch(ConnectionPool& pool, Topology& topology, Resend resend)
      : pool_(&pool), topology_(&topology), resend_(resend) {}

  // Sends each command that has no result yet. Returns false if there was none.
  bool send_unfinished(std::vector<PendingCommand>& batch) {
    if (std::ranges::all_of(batch,
                            [](const PendingCommand& one) { return one.result.has_value(); }))
      return false;
    if (std::exchange(should_pause_, false)) std::this_thread::sleep_for(10ms);
    const Result<std::shared_ptr<const Primaries>> primaries =
        has_given_up() ? *last_failure_ : topology_->primaries();
    std::map<std::pair<std::string, std::uint16_t>, std::vector<PendingCommand*>> by_node;
    for (PendingCommand& pending : batch) {
      if (!pending.result && !primaries) pending.result = primaries.error();
      if (pending.result) continue;
      const auto node = std::exchange(pending.redirected_to, {})
                            .value_or((*primaries)->of(pending.command->first_key()));
      by_node[{node.host, node.port}].push_back(&pending);
    }
    for (const auto& [node, own] : by_node) send({node.first, node.second}, own);
    return true;
  }

 private:
  // This limits a call to one timeout, however many servers hang.
  bool has_given_up() const {
    return last_failure_ && SteadyClock::now() - started_ > kReplyTimeout;
  }

  void send(const Address& node, const std::vector<PendingCommand*>& batch) {
    const Command asking("ASKING");
    std::vector<const Command*> commands;
    std::size_t words = 0;
    for (const PendingCommand* pending : batch) {
      if (pending->needs_asking) commands.push_back(&asking);
      commands.push_back(pending->command);
      words += pending->command->words.size();
    }
    Result<std::vector<Reply>> replies =
        has_given_up()
            ? *last_failure_
            : pool_->exchange(node, commands, kReplyTimeout + 1ms * (words / kWordsPerMillisecond),
                              Purpose::kData);
    std::size_t next = 0;
    for (PendingCommand* pending : batch) {
      if (std::exchange(pending->needs_asking, false)) ++next;
      if (replies) {
        take(*pending, std::move((*replies)[next++]), node);
      } else {
        fail_or_retry(*pending, replies.error());
      }
    }
  }

  void take(PendingCommand& pending, Reply reply, const Address& node) {
    if (!reply.is_error()) {
      pending.result = std::move(reply);
      return;
    }
    const std::string_view word = std::string_view(reply.text).substr(0, reply.text.find(' '));
    Error error{ErrorCode::kUnavailable,
                fmt::format("Redis at {} says: {}", node.to_string(), reply.text)};
    if ((word == "MOVED" || word == "ASK") && ++pending.redirections <= kMaxRedirections) {
      pending.redirected_to = address_in(reply.text, node);
      pending.needs_asking = word == "ASK";
      if (!pending.needs_asking) topology_->mark_stale();
    } else if (word == "TRYAGAIN" && SteadyClock::now() - started_ < kMaxSlotMigration) {
      pending.redirections = 0;
      should_pause_ = true;
    } else if (std::ranges::count(kNotServing, word) > 0) {
      pool_->disconnect(node);
      fail_or_retry(pending, error);
    } else {
      // Redis does not undo what a script did before it failed.
      const bool began = reply.text.find("user_script") != std::string::npos;
      if (began && resend_ == Resend::kNever) error.code = ErrorCode::kOutcomeUnknown;
      pending.result = std::move(error);
    }
  }

  // A command is retried once, after the primaries have been looked up again.
  void fail_or_retry(PendingCommand& pending, const Error& error) {
    topology_->mark_stale();
    last_failure_ = Error{ErrorCode::kUnavailable, error.message};
    if (error.code == ErrorCode::kOutcomeUnknown && resend_ == Resend::kNever) {
      pending.result = error;
    } else if (std::exchange(pending.has_failed, true)) {
      pending.result = *last_failure_;
    }
  }

  // Parses "MOVED 3999 10.0.0.7:6381". An IPv6 host has no brackets, and an empty host is the
  // sender.
  static Address address_in(std::string_view redirection, const Address& sender) {
    const std::string_view address = redirection.substr(redirection.rfind(' ') + 1);
    const std::string_view host = address.substr(0, address.rfind(':'));
    const auto port = parse_unsigned(address.substr(address.rfind(':') + 1));
    return {host.empty() ? sender.host : std::string(host),
            static_cast<std::uint16_t>(port.value_or(sender.port))};
  }

  ConnectionPool* pool_;
  Topology* topology_;
  Resend resend_;
  SteadyClock::time_point started_ = SteadyClock::now();
  std::optional<Error> last_failure_;
  bool should_pause_ = false;
};

}  // namespace

Client::Client(Location location)
    : location_(std::move(location)),
      pool_(location_.login, location_.accepts_loss),
      topology_(location_, pool_) {}

Result<bool> Client::is_cluster() {
  return TRY(topology_.primaries())->is_cluster;
}

Result<> Client::check_servers() {
  if (location_.accepts_loss) return {};
  const std::vector<Address> servers = TRY(topology_.servers());
  for (const Address& server : servers) {
    Result<Connection> connection = Connection::open(server, location_.login);
    const Result<ServerInfo> found =
        connection ? check_server(*connection, false) : connection.error();
    if (!found && found.error().code == ErrorCode::kUnsupported) return found.error();
    if (found && !found->has_append_only_file) {
      log_warning(
          fmt::format("Redis at {} has appendonly off, so its restart loses the counters "
                      "and boards since its last snapshot",
                      server.to_string()));
    }
  }
  return {};
}

std::vector<Result<Reply>> Client::run_each(std::span<const Command> commands, Resend resend) {
  std::vector<PendingCommand> batch;
  for (const Command& command : commands) batch.push_back({&command});
  for (Dispatch run(pool_, topology_, resend); run.send_unfinished(batch);) {
  }
  std::vector<Result<Reply>> results;
  results.reserve(batch.size());
  for (PendingCommand& pending : batch) results.push_back(*std::move(pending.result));
  return results;
}

Result<Reply> Client::run(const Command& command, Resend resend) {
  return std::move(run_each({&command, 1}, resend).front());
}

Result<std::vector<Reply>> Client::run_all(std::span<const Command> commands) {
  std::vector<Reply> replies;
  for (Result<Reply>& result : run_each(commands, Resend::kAllowed))
    replies.push_back(TRY(std::move(result)));
  return replies;
}

}  // namespace orderbase::redis
