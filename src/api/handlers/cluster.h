#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/context/server_context.h"
#include "base/result.h"
#include "cluster/node.h"
#include "json/writer.h"
#include "replication/replica.h"

// The state of the replicas, as /v1/cluster, /readyz, /internal/system and the metrics show it.
namespace orderbase::api {

struct ClusterView {
  explicit ClusterView(const cluster::Node& node);

  replication::ReplicaStatus status;
  std::vector<replication::Member> members;   // those that listen, by URL
  std::optional<replication::Member> leader;  // one of them
};

void write_cluster(json::Writer& out, const ClusterView& view);

// Fails with the cause unless the store takes writes, here or through a leader.
Result<> check_ready(const ServerContext& context, const Store& store);

}  // namespace orderbase::api
