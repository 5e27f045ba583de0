// The routes behind `orderbase shards`.

#include "api/handlers/handlers.h"
#include "api/request/replies.h"
#include "store/placement.h"

namespace orderbase::api {
namespace {

template <typename Job>
Result<> use_placement(const StoreCall& call, WorkerPool& pool, Job job) {
  Placement* placement = call.context.store.placement();
  if (placement == nullptr) return not_sharded();
  return pool.submit(call.exchange,
                     [placement, to = call.exchange, job = std::move(job)]() -> Result<> {
                       post_reply(to, TRY(job(*placement)));
                       return {};
                     });
}

}  // namespace

Result<> list_shards(const StoreCall& call) {
  return use_placement(
      call, call.context.meta_pool, [](Placement& placement) -> Result<http::Response> {
        const std::vector<DatabaseState> databases = TRY(placement.list_databases());
        return json_reply([&](json::Writer& out) {
          write_databases(out.begin_object().key("data"), databases);
          out.end_object();
        });
      });
}

// The URL comes in the body because it holds a password, and queries are logged.
Result<> add_database(const StoreCall& call) {
  return use_placement(call, call.context.maintenance_pool,
                       [url = call.body](Placement& placement) -> Result<http::Response> {
                         const std::string address = TRY(placement.add_database(url));
                         return json_reply([&](json::Writer& out) {
                           write_any_text(out.begin_object().key("address"), address);
                           out.end_object();
                         });
                       });
}

Result<> move_shard(const StoreCall& call) {
  const std::optional<std::uint64_t> shard = TRY(call.query.number("shard", 0, kSlots - 1));
  if (!shard) return invalid_parameter("shard", "is required");
  return use_placement(
      call, call.context.maintenance_pool,
      [shard, to = std::string(call.query.text("to").value_or("")),
       stop = call.stop_on_interrupt()](Placement& placement) -> Result<http::Response> {
        TRY(placement.move_shard(*shard, to, stop));
        return http::Response{.body = "{}"};
      });
}

}  // namespace orderbase::api
