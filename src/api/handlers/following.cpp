// A replica that does not hold the lease forwards writes to the leader, and holds a read back until
// its copy has every acknowledged write.

#include "api/handlers/following.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "api/handlers/forwarding.h"
#include "api/request/replies.h"
#include "cluster/node.h"

namespace orderbase::api {
namespace {

using replication::Standing;

// Longer than the election after a leader's death.
constexpr std::chrono::seconds kLeaderWait(5);
constexpr std::chrono::milliseconds kLeaderCheckInterval(5);
constexpr std::chrono::milliseconds kLongestResendPause(500);

// A request that has outlived its handler's call. Its exchange keeps the body within the budget.
struct HeldRequest {
  HeldRequest(const StoreCall& call, LocalDispatch given_dispatch)
      : context(&call.context),
        exchange(call.exchange),
        request(std::make_shared<http::Request>(std::move(call.request))),
        dispatch(given_dispatch) {}

  // Safe from any thread.
  void answer_here() const {
    exchange.post([held = *this](const http::Exchange& open) {
      if (const Result<> taken = held.dispatch(*held.context, open, *held.request); !taken)
        open.respond(error_reply(taken.error()));
    });
  }

  StoreContext* context;
  http::Exchange exchange;
  std::shared_ptr<http::Request> request;
  LocalDispatch dispatch;
};

// Names the log of the follower that forwards a request.
constexpr std::string_view kLogHeader = "Orderbase-Log";

std::string log_name_of(const cluster::Node& node) {
  const std::optional<replication::LogState> log = node.status().log;
  return log ? fmt::format("{:016x}", log->id) : "unknown";
}

Error unavailable_because(std::string_view symptom, const cluster::Node& node) {
  const std::optional<std::string> problem = node.status().problem;
  return {ErrorCode::kUnavailable,
          std::string(symptom) + (problem ? ": " + *problem : "; try again")};
}

Error copy_error(const replication::ReplicaStatus& status) {
  return {ErrorCode::kUnavailable, status.problem.value_or("this copy differs from the log")};
}

Result<> check_copy_is_valid(const cluster::Node& node) {
  const replication::ReplicaStatus status = node.status();
  if (status.standing == Standing::kDiverged || status.standing == Standing::kTrimmedPast)
    return copy_error(status);
  return {};
}

void answer_when_current(const HeldRequest& held, bool is_required) {
  held.context->options.cluster->when_current([held, is_required](const Result<>& current) {
    if (!current && is_required) return post_reply(held.exchange, error_reply(current.error()));
    held.answer_here();
  });
}

// Sends a request to the leader, and again for as long as it surely was not done.
class LeaderCall {
 public:
  LeaderCall(HeldRequest held, std::string fields, bool may_take_long)
      : held_(std::move(held)), fields_(std::move(fields)), may_take_long_(may_take_long) {}

  // Runs in a pool. The time in its queue counts, so a long queue ends quickly if nobody leads.
  Result<> operator()() {
    const cluster::Node& node = *held_.context->options.cluster;
    for (;; std::this_thread::sleep_for(kLeaderCheckInterval)) {
      if (node.leads()) {
        held_.answer_here();
        return {};
      }
      if (const auto leader = node.leader(); leader && is_due(*leader)) {
        response_ = ask(node, *leader);
        if (response_->error != ErrorCode::kUnavailable) break;
        note_refusal(*leader);
      }
      if (SteadyClock::now() >= deadline_ || held_.context->stopping) break;
    }
    if (!response_) return no_leader(node);
    post_reply(held_.exchange, *std::move(response_));
    return {};
  }

 private:
  using SteadyClock = std::chrono::steady_clock;

  bool is_due(const cluster::Node::Leader& leader) const {
    if (leader.is_self || leader.url.empty()) return false;
    return leader.id != refused_by_ || SteadyClock::now() >= resend_at_;
  }

  void note_refusal(const cluster::Node::Leader& leader) {
    if (std::exchange(refused_by_, leader.id) != leader.id) pause_ = kLeaderCheckInterval;
    pause_ = std::min(2 * pause_, kLongestResendPause);
    resend_at_ = SteadyClock::now() + pause_;
  }

  http::Response ask(const cluster::Node& node, const cluster::Node::Leader& leader) const {
    const http::Request& given = *held_.request;
    const bool only_reads = given.method == "GET" || given.method == "HEAD";
    client::Request request{.method = only_reads ? "GET" : std::string_view(given.method),
                            .target = given.target,
                            .body = given.body,
                            .headers = fields_};
    if (may_take_long_) request.timeouts.silence.reset();
    Result<http::Reply> reply = held_.context->leader_link.send(node, leader, std::move(request));
    if (reply) return forwarded_response(*std::move(reply));
    return error_reply({only_reads ? ErrorCode::kUnavailable : reply.error().code,
                        "forwarding to the leader failed: " + reply.error().message});
  }

  Error no_leader(const cluster::Node& node) const {
    if (held_.context->stopping) return {ErrorCode::kUnavailable, "the server is stopping"};
    return unavailable_because("no server leads at the moment", node);
  }

  HeldRequest held_;
  std::string fields_;
  bool may_take_long_;
  SteadyClock::time_point deadline_ = SteadyClock::now() + kLeaderWait;
  std::optional<http::Response> response_;
  std::uint64_t refused_by_ = 0;
  std::chrono::milliseconds pause_{};
  SteadyClock::time_point resend_at_;
};

std::string fields_for_leader(const StoreCall& call) {
  std::string fields = forwarded_fields(call);
  fields += fmt::format("{}: {}\r\n", client::kForwardedHeader, role_name(call.role()));
  fields += fmt::format("{}: {}\r\n", kLogHeader, log_name_of(*call.context.options.cluster));
  if (call.context.authenticator.has_tokens()) return fields;
  // A leader without tokens must judge the site that was called, and not its own advertised name.
  fields += fmt::format("Host: {}\r\n", call.request.header("Host").value_or("localhost"));
  if (const auto origin = call.request.header("Origin"))
    fields += fmt::format("Origin: {}\r\n", *origin);
  return fields;
}

Result<> forward_to_leader(const StoreCall& call, const Route& route, LocalDispatch dispatch) {
  StoreContext& context = call.context;
  if (call.request.header(client::kForwardedHeader))
    return unavailable_because("the server that was taken for the leader does not lead",
                               *context.options.cluster);
  if (const auto status = context.options.cluster->status(); status.standing == Standing::kDiverged)
    return copy_error(status);
  // The reply to a write cannot be refused, and its size is not known yet.
  if (call.exchange.responses_are_backed_up())
    return Error{ErrorCode::kOverloaded, "the server holds too many unsent replies; try again"};
  // An admin's write, such as a party's erasure, may take minutes. Those have a pool of their own.
  const bool may_take_long = route.role == Role::kAdmin;
  std::string fields = fields_for_leader(call);
  TRY(context.forward_pools.at(may_take_long ? 1 : 0)
          .submit(call.exchange, LeaderCall({call, dispatch}, std::move(fields), may_take_long)));
  ++context.forwarded_requests;
  return {};
}

}  // namespace

Result<> check_forwarder(const cluster::Node* node, const http::Request& head,
                         const http::RequestInfo& info) {
  if (info.is_from_peer || !head.header(client::kForwardedHeader)) return {};
  if (node != nullptr && head.header(kLogHeader) == log_name_of(*node)) return {};
  return Error{ErrorCode::kUnavailable,
               "the server at the leader's URL is not on this log; check the leader's --advertise"};
}

Result<> serve_as_follower(const StoreCall& call, LocalDispatch dispatch) {
  using enum OnFollower;
  StoreContext& context = call.context;
  const Route& route = context.routes.at(call.exchange.info().route.value());
  OnFollower way = route.on_follower;
  if (route.uses_counters() && context.options.counters_kind == "redis") way = kLocal;
  if (way == kBarrierUnlessStale && TRY(call.query.flag("stale"))) way = kValidCopy;

  if (way == kLeader) return forward_to_leader(call, route, dispatch);
  if (way == kValidCopy) TRY(check_copy_is_valid(*context.options.cluster));
  if (way == kValidCopy || way == kLocal) return dispatch(context, call.exchange, call.request);
  answer_when_current({call, dispatch}, way != kBarrierIfPossible);
  return {};
}

}  // namespace orderbase::api
