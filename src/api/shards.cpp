// What `orderbase shards` asks of a server.

#include "api/handlers.h"
#include "api/replies.h"
#include "store/placement.h"

namespace orderbase::api {
namespace {

template <typename Job>
Result<> ask_placement(const Call& call, WorkerPool& pool, Job job) {
  Placement* placement = call.services.store.placement();
  if (placement == nullptr) return not_sharded();
  return pool.submit(call.exchange,
                     [placement, to = call.exchange, job = std::move(job)]() -> Result<> {
                       post_reply(to, TRY(job(*placement)));
                       return {};
                     });
}

}  // namespace

Result<> list_shards(const Call& call) {
  return ask_placement(
      call, call.services.bookkeepers, [](Placement& placement) -> Result<http::Response> {
        const std::vector<DatabaseState> databases = TRY(placement.list_databases());
        return json_reply([&](json::Writer& out) {
          write_databases(out.begin_object().key("data"), databases);
          out.end_object();
        });
      });
}

// The URL is the body, because it holds a password.
Result<> add_database(const Call& call) {
  return ask_placement(call, call.services.maintenance,
                       [url = call.body](Placement& placement) -> Result<http::Response> {
                         const std::string address = TRY(placement.add_database(url));
                         return json_reply([&](json::Writer& out) {
                           write_any_text(out.begin_object().key("address"), address);
                           out.end_object();
                         });
                       });
}

Result<> move_shard(const Call& call) {
  const std::optional<std::uint64_t> shard = TRY(call.query.number("shard", 0, kSlots - 1));
  if (!shard) return invalid_parameter("shard", "is required");
  return ask_placement(
      call, call.services.maintenance,
      [shard, to = std::string(call.query.text("to").value_or("")),
       stop = call.stop_on_interrupt()](Placement& placement) -> Result<http::Response> {
        TRY(placement.move_shard(*shard, to, stop));
        return http::Response{.body = "{}"};
      });
}

}  // namespace orderbase::api
