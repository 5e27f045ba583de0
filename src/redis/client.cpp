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
#include "redis/inspection.h"

namespace orderbase::redis {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr auto kPatience = 2000ms;
constexpr std::size_t kWordsAMillisecond = 50;  // a slow server gets through more
constexpr auto kLongestMove = 2s;               // of a slot
constexpr int kMaxRedirections = 8;

// A server that says one of these has run nothing, and another may be the primary by now.
constexpr auto kNotServing =
    std::to_array<std::string_view>({"READONLY", "MASTERDOWN", "CLUSTERDOWN", "LOADING"});

// One command on its way to a result.
struct Errand {
  const Command* command;
  std::optional<Result<Reply>> result;
  std::optional<Address> redirected_to;
  bool must_ask = false;  // its slot is moving, and the new node takes it only after ASKING
  int redirections = 0;
  bool has_failed = false;
};

// One call of Client::run_each().
class Run {
 public:
  Run(Nodes& nodes, Topology& topology, Resend resend)
      : nodes_(&nodes), topology_(&topology), resend_(resend) {}

  // Returns whether there was any to send.
  bool send_unfinished(std::vector<Errand>& errands) {
    if (std::ranges::all_of(errands, [](const Errand& one) { return one.result.has_value(); }))
      return false;
    if (std::exchange(should_pause_, false)) std::this_thread::sleep_for(10ms);
    const Result<std::shared_ptr<const Primaries>> primaries =
        has_given_up() ? *last_failure_ : topology_->primaries();
    std::map<std::pair<std::string, std::uint16_t>, std::vector<Errand*>> by_node;
    for (Errand& errand : errands) {
      if (!errand.result && !primaries) errand.result = primaries.error();
      if (errand.result) continue;
      const auto node = std::exchange(errand.redirected_to, {})
                            .value_or((*primaries)->of(errand.command->first_key()));
      by_node[{node.host, node.port}].push_back(&errand);
    }
    for (const auto& [node, own] : by_node) send({node.first, node.second}, own);
    return true;
  }

 private:
  // A caller waits for one server that hangs, not for each.
  bool has_given_up() const { return last_failure_ && SteadyClock::now() - started_ > kPatience; }

  void send(const Address& node, const std::vector<Errand*>& errands) {
    const Command asking("ASKING");
    std::vector<const Command*> commands;
    std::size_t words = 0;
    for (const Errand* errand : errands) {
      if (errand->must_ask) commands.push_back(&asking);
      commands.push_back(errand->command);
      words += errand->command->words.size();
    }
    Result<std::vector<Reply>> replies =
        has_given_up()
            ? *last_failure_
            : nodes_->exchange(node, commands, kPatience + 1ms * (words / kWordsAMillisecond),
                               Purpose::kData);
    std::size_t next = 0;
    for (Errand* errand : errands) {
      if (std::exchange(errand->must_ask, false)) ++next;
      if (replies) {
        take(*errand, std::move((*replies)[next++]), node);
      } else {
        fail_or_retry(*errand, replies.error());
      }
    }
  }

  void take(Errand& errand, Reply reply, const Address& node) {
    if (!reply.is_error()) {
      errand.result = std::move(reply);
      return;
    }
    const std::string_view word = std::string_view(reply.text).substr(0, reply.text.find(' '));
    Error error{ErrorCode::kUnavailable,
                fmt::format("Redis at {} says: {}", node.to_string(), reply.text)};
    if ((word == "MOVED" || word == "ASK") && ++errand.redirections <= kMaxRedirections) {
      errand.redirected_to = address_in(reply.text, node);
      errand.must_ask = word == "ASK";
      if (!errand.must_ask) topology_->doubt();
    } else if (word == "TRYAGAIN" && SteadyClock::now() - started_ < kLongestMove) {
      errand.redirections = 0;
      should_pause_ = true;
    } else if (std::ranges::count(kNotServing, word) > 0) {
      nodes_->disconnect(node);
      fail_or_retry(errand, error);
    } else {
      // Redis does not undo what a script did before it failed.
      const bool began = reply.text.find("user_script") != std::string::npos;
      if (began && resend_ == Resend::kNever) error.code = ErrorCode::kOutcomeUnknown;
      errand.result = std::move(error);
    }
  }

  // Once more, after asking who the primary is.
  void fail_or_retry(Errand& errand, const Error& error) {
    topology_->doubt();
    last_failure_ = Error{ErrorCode::kUnavailable, error.message};
    if (error.code == ErrorCode::kOutcomeUnknown && resend_ == Resend::kNever) {
      errand.result = error;
    } else if (std::exchange(errand.has_failed, true)) {
      errand.result = *last_failure_;
    }
  }

  // Of "MOVED 3999 10.0.0.7:6381". An IPv6 host has no brackets, and the sender's own may be empty.
  static Address address_in(std::string_view redirection, const Address& sender) {
    const std::string_view address = redirection.substr(redirection.rfind(' ') + 1);
    const std::string_view host = address.substr(0, address.rfind(':'));
    const auto port = parse_unsigned(address.substr(address.rfind(':') + 1));
    return {host.empty() ? sender.host : std::string(host),
            static_cast<std::uint16_t>(port.value_or(sender.port))};
  }

  Nodes* nodes_;
  Topology* topology_;
  Resend resend_;
  SteadyClock::time_point started_ = SteadyClock::now();
  std::optional<Error> last_failure_;
  bool should_pause_ = false;
};

}  // namespace

Client::Client(Location location)
    : location_(std::move(location)),
      nodes_(location_.login, location_.accepts_loss),
      topology_(location_, nodes_) {}

Result<bool> Client::is_cluster() {
  return TRY(topology_.primaries())->is_cluster;
}

Result<> Client::check_servers() {
  if (location_.accepts_loss) return {};
  const std::vector<Address> servers = TRY(topology_.servers());
  for (const Address& server : servers) {
    Result<Connection> connection = Connection::open(server, location_.login);
    const Result<Inspection> found = connection ? inspect(*connection, false) : connection.error();
    if (!found && found.error().code == ErrorCode::kUnsupported) return found.error();
    if (found && !found->logs_writes) {
      log_warning(
          fmt::format("Redis at {} has appendonly off, so its restart loses the counters "
                      "and boards since its last snapshot",
                      server.to_string()));
    }
  }
  return {};
}

std::vector<Result<Reply>> Client::run_each(std::span<const Command> commands, Resend resend) {
  std::vector<Errand> errands;
  for (const Command& command : commands) errands.push_back({&command});
  for (Run run(nodes_, topology_, resend); run.send_unfinished(errands);) {
  }
  std::vector<Result<Reply>> results;
  results.reserve(errands.size());
  for (Errand& errand : errands) results.push_back(*std::move(errand.result));
  return results;
}

Result<Reply> Client::run(const Command& command, Resend resend) {
  return std::move(run_each({&command, 1}, resend).front());
}

Result<std::vector<Reply>> Client::run_all(std::span<const Command> commands) {
  std::vector<Reply> replies;
  for (Result<Reply>& result : run_each(commands, Resend::kHarmless))
    replies.push_back(TRY(std::move(result)));
  return replies;
}

}  // namespace orderbase::redis
