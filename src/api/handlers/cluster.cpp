#include "api/handlers/cluster.h"

#include <algorithm>
#include <tuple>

#include "api/handlers/handlers.h"
#include "api/request/replies.h"

namespace orderbase::api {
namespace {

using replication::Member;

Result<const cluster::Node*> node_of(const Call& call) {
  if (call.context.options.cluster != nullptr) return call.context.options.cluster;
  return Error{ErrorCode::kUnsupported, "this server has no replicas, since it runs without --log"};
}

// The status has the last state of the log that this server saw, however old that is.
bool knows_the_leader(const cluster::Node& node, const replication::ReplicaStatus& status) {
  if (!status.leader) return false;
  if (status.leader->id == status.id) return node.leads();
  return status.standing != replication::Standing::kAgrees || !status.problem;
}

}  // namespace

ClusterView::ClusterView(const cluster::Node& node) : status(node.status()) {
  if (status.log) members = status.log->members;
  std::erase_if(members, [](const Member& member) { return member.url.empty(); });
  if (knows_the_leader(node, status) && !status.leader->url.empty()) leader = status.leader;
  std::ranges::sort(members, {}, [](const Member& one) { return std::tie(one.url, one.id); });
}

void write_cluster(json::Writer& out, const ClusterView& view) {
  write_text_or_null(out.begin_object().key("leader"),
                     view.leader ? std::optional(view.leader->url) : std::nullopt);
  out.key("members").begin_array();
  for (const Member& member : view.members) {
    write_any_text(out.begin_object().key("url"), member.url);
    out.key("role").string(view.leader && view.leader->id == member.id ? "leader" : "follower");
    out.key("position").number(member.position);
    out.key("lag_seconds").raw(seconds_text(static_cast<Timestamp>(member.lag_ms))).end_object();
  }
  write_text_or_null(out.end_array().key("problem"), view.status.problem);
  out.end_object();
}

Result<> check_ready(const ServerContext& context, const Store& store) {
  if (context.options.cluster != nullptr) TRY(context.options.cluster->check_ready());
  return store.check_ready();
}

Result<> describe_cluster(const StoreCall& call) {
  const cluster::Node* node = TRY(node_of(call));
  const ClusterView view(*node);
  return call.reply(json_reply([&](json::Writer& out) { write_cluster(out, view); }));
}

// It uses no pool, so the followers' reads do not wait behind this server's work.
Result<> get_barrier(const StoreCall& call) {
  const cluster::Node* node = TRY(node_of(call));
  std::string body = TRY(node->barrier_reply());
  return call.reply({.body = std::move(body)});
}

}  // namespace orderbase::api
