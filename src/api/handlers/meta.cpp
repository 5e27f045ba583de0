// The routes that a remote command needs besides orders: Meta records, refs and the lifecycle.

#include "store/meta.h"

#include "api/handlers/handlers.h"
#include "api/request/replies.h"

namespace orderbase::api {

Result<> read_meta(const StoreCall& call) {
  MetaQuery query{std::string(call.query.text("prefix").value_or("")),
                  std::string(call.query.text("after").value_or(""))};
  query.limit = TRY(call.query.limit());
  return call.use_meta([query](Store& store) -> Result<http::Response> {
    const MetaPage page = TRY(store.read_meta(query));
    return json_reply([&](json::Writer& out) { write_meta_page(out, page); });
  });
}

// The role write may change only import jobs. The other records, such as the last verify's, need
// the role admin.
Result<> change_meta(const StoreCall& call) {
  return call.use_meta([&log = call.context.log, body = std::move(call.body), role = call.role(),
                        info = call.exchange.info()](Store& store) -> Result<http::Response> {
    const std::vector<MetaChange> changes = TRY(parse_meta_changes(body));
    for (const MetaChange& change : changes) {
      if (change.key.starts_with("import/")) continue;
      if (role != Role::kAdmin) {
        return Error{ErrorCode::kForbidden,
                     "changing " + excerpt(change.key) + " needs the role admin"};
      }
      // A follower's connectors renew their leases every second.
      if (!info.is_from_peer || info.caller != kPeerName) log.note_record(info, change.key);
    }
    TRY(store.change_meta(changes));
    return http::Response{.body = "{}"};
  });
}

Result<> find_other_buyers(const StoreCall& call) {
  return call.context.feed_pools.at(0).submit(
      call.exchange,
      [&store = call.context.store, to = call.exchange, body = std::move(call.body)]() -> Result<> {
        const std::vector<RefKey> keys = TRY(parse_ref_keys(body));
        const std::vector<OtherBuyer> others = TRY(store.find_other_buyers(keys));
        post_reply(to, {.body = encode_other_buyers(others)});
        return {};
      });
}

Result<> list_statuses(const StoreCall& call) {
  const Lifecycle& lifecycle = *call.context.options.lifecycle;
  return call.reply(json_reply([&](json::Writer& out) {
    out.begin_object();
    write_data(out, lifecycle.names(),
               [](json::Writer& list, const std::string& name) { list.string(name); });
    out.key("initial").string(lifecycle.initial()).key("settles").begin_object();
    for (const Lifecycle::Status& status : lifecycle.statuses())
      out.escaped_key(status.name).boolean(status.settles);
    out.end_object().key("next").begin_object();
    for (const Lifecycle::Status& status : lifecycle.statuses()) {
      out.escaped_key(status.name).begin_array();
      for (const std::string& next : status.next) out.string(next);
      out.end_array();
    }
    out.end_object();
    if (lifecycle.expired() != kDefaultExpiredStatus)
      out.key("expired").string(lifecycle.expired());
    out.key("shards").number(call.context.store.shard_count()).end_object();
  }));
}

}  // namespace orderbase::api
