// The routes that describe the server itself: its state, its routes and the caller's identity.

#include "api/handlers/backoffice.h"
#include "api/handlers/cluster.h"
#include "api/handlers/handlers.h"
#include "api/request/route.h"
#include "store/maintenance.h"
#include "store/placement.h"

namespace orderbase::api {
namespace {

void write_backoffice_status(json::Writer& out,
                             const backoffice::Answer<backoffice::Status>& answer) {
  const backoffice::Status& status = answer.value;
  write_freshness(out.begin_object(), answer.freshness);
  out.key("orders").number(status.orders).key("disk_bytes").number(status.disk_bytes);
  const std::optional<Timestamp>& from = status.retained_from;
  write_text_or_null(out.key("retained_from"),
                     from ? std::optional(format_time(*from)) : std::nullopt);
  write_text_or_null(out.key("problem"), status.problem);
  out.end_object();
}

void write_connector(json::Writer& out, const kafka::Status& status) {
  out.begin_object().key("direction").string(status.direction).key("topic").string(status.topic);
  write_text_or_null(out.key("problem"), status.problem);
  write_text_or_null(out.key("loss"), status.loss);
  if (status.lag_messages) out.key("lag_messages").number(*status.lag_messages);
  if (status.lag_ms) out.key("lag_ms").number(*status.lag_ms);
  write_text_or_null(out.key("publisher"), status.publisher);
  out.key("messages").number(status.messages).key("set_aside").number(status.set_aside);
  write_text_or_null(out.key("last_set_aside"), status.last_set_aside);
  out.end_object();
}

}  // namespace

Result<> describe_system(const StoreCall& call) {
  return call.use_meta([&context = call.context](Store& store) -> Result<http::Response> {
    const Options& options = context.options;
    Result<> ready = check_ready(context, store);
    // A failure to read these records is shown as the store's problem. The reply must not fail,
    // because operators need the console most when a database is down.
    const auto last = [&](VerifyKind kind) {
      const Result<LastVerifyRecord> remembered = read_last_verify(store, kind);
      if (ready && !remembered) ready = remembered.error();
      return remembered ? remembered->last : std::nullopt;
    };
    const std::array verifies{last(VerifyKind::kFull), last(VerifyKind::kIncremental),
                              last(VerifyKind::kContinuous)};
    std::vector<DatabaseState> databases;
    if (Placement* placement = store.placement()) databases = TRY(placement->list_databases());
    return json_reply([&](json::Writer& out) {
      out.begin_object().key("version").string(options.version);
      out.key("started_at").time(context.started_at);
      out.key("timezone").string(options.timezone.name());
      out.key("store").begin_object().key("kind").string(options.store_kind);
      write_text_or_null(out.key("problem"),
                         ready ? std::nullopt : std::optional(ready.error().message));
      write_databases(out.key("databases"), databases);
      out.end_object().key("counters").string(options.counters_kind);
      if (options.cluster != nullptr)
        write_cluster(out.key("cluster"), ClusterView(*options.cluster));
      out.key("kafka").begin_array();
      for (const auto& connector : options.connectors) write_connector(out, connector->status());
      out.end_array();
      write_lifecycle(out.key("lifecycle"), options.lifecycle.value());
      write_last_verify(out.key("last_verify"), verifies[0]);
      write_last_verify(out.key("last_incremental_verify"), verifies[1]);
      write_last_verify(out.key("continuous_verify"), verifies[2]);
      out.end_object();
    });
  });
}

Result<> describe_backoffice(const Call& call) {
  return use_backoffice(call.context, call.exchange,
                        [to = call.exchange](backoffice::BackOffice& office) -> Result<> {
                          const auto answer = TRY(office.status());
                          post_reply(to, json_reply([&](json::Writer& out) {
                                       write_backoffice_status(out, answer);
                                     }));
                          return {};
                        });
}

Result<> describe_caller(const Call& call) {
  const std::string& name = call.exchange.info().caller;
  return call.reply(json_reply([&](json::Writer& out) {
    out.begin_object().key("name");
    name.empty() ? out.null() : out.string(name);
    out.key("role").string(role_name(call.role())).end_object();
  }));
}

Result<> list_routes(const Call& call) {
  return call.reply(json_reply([&](json::Writer& out) {
    write_data(out.begin_object(), call.context.routes, [](json::Writer& list, const Route& route) {
      list.begin_object().key("method").string(route.method).key("path").string(route.pattern);
      list.key("role").string(role_name(route.role));
      list.key("on_follower").string(on_follower_name(route.on_follower));
      list.key("parameters").begin_array();
      for (const ParameterSpec& parameter : route.parameters) list.string(parameter.name);
      list.end_array().end_object();
    });
    out.end_object();
  }));
}

}  // namespace orderbase::api
