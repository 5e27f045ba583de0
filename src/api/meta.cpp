// What a command on another machine needs of the store, beside its orders.

#include "api/handlers.h"
#include "api/replies.h"
#include "store/meta_json.h"

namespace orderbase::api {

Result<> read_meta(const Call& call) {
  MetaQuery query{std::string(call.query.text("prefix").value_or("")),
                  std::string(call.query.text("after").value_or(""))};
  query.limit = TRY(call.query.limit());
  return call.keep_books([query](Store& store) -> Result<http::Response> {
    const MetaPage page = TRY(store.read_meta(query));
    return json_reply([&](json::Writer& out) { write_meta_page(out, page); });
  });
}

// A write token is for importers, so the store's own records, such as a verify's, are beyond it.
Result<> change_meta(const Call& call) {
  return call.keep_books([body = std::move(call.body), role = call.role(),
                          visit = call.exchange.visit()](Store& store) -> Result<http::Response> {
    const std::vector<MetaChange> changes = TRY(parse_meta_changes(body));
    for (const MetaChange& change : changes) {
      if (change.key.starts_with("import/")) continue;
      if (role != Role::kAdmin) {
        return Error{ErrorCode::kForbidden,
                     "changing " + excerpt(change.key) + " needs the role admin"};
      }
      RequestLog::note_record(visit, change.key);
    }
    TRY(store.change_meta(changes));
    return http::Response{.body = "{}"};
  });
}

Result<> find_other_buyers(const Call& call) {
  return call.services.feed_readers.at(0).submit(
      call.exchange,
      [&store = call.services.store, to = call.exchange,
       body = std::move(call.body)]() -> Result<> {
        const std::vector<RefKey> keys = TRY(parse_ref_keys(body));
        const std::vector<OtherBuyer> others = TRY(store.find_other_buyers(keys));
        post_reply(to, {.body = encode_other_buyers(others)});
        return {};
      });
}

Result<> list_statuses(const Call& call) {
  const Lifecycle& lifecycle = *call.services.options.lifecycle;
  return call.reply(json_reply([&](json::Writer& out) {
    out.begin_object();
    write_data(out, lifecycle.names(),
               [](json::Writer& list, const std::string& name) { list.string(name); });
    out.key("initial").string(lifecycle.initial()).key("settles").begin_object();
    for (const Lifecycle::Status& status : lifecycle.statuses())
      out.escaped_key(status.name).boolean(status.settles);
    out.end_object().key("shards").number(call.services.store.shard_count()).end_object();
  }));
}

}  // namespace orderbase::api
