#include "cluster/leader_store.h"

#include <chrono>
#include <string>
#include <utility>

#include "base/threads.h"
#include "client/messages.h"
#include "json/writer.h"
#include "kv/reopenable.h"

namespace orderbase::cluster {
namespace {

constexpr std::chrono::seconds kTimeToSaveState(2);
constexpr std::chrono::seconds kLongestWrite(30);

}  // namespace

LeaderStore::LeaderStore(LocalNode& node, Store& local, std::stop_token stopping)
    : node_(node),
      local_(local),
      leader_(node.peer_credentials(), {.silence = kLongestWrite}),
      timer_([this, stopping = std::move(stopping)](const std::stop_token& closing) {
        const kv::EitherStop either(stopping, closing);
        while (pause_for(std::chrono::hours(1), either.token())) {
        }
        pause_for(kTimeToSaveState, closing);
        giving_up_.request_stop();
      }) {}

Result<ChangePage> LeaderStore::scan(std::string_view cursor, std::size_t limit) {
  if (cursor.empty()) TRY(catch_up());
  return local_.scan(cursor, limit);
}

Result<ChangePage> LeaderStore::await_changes(std::string_view cursor, std::size_t limit,
                                              std::chrono::seconds wait,
                                              const std::stop_token& stop) {
  if (!node_.leads()) {
    Result<ChangePage> page = local_.changes(cursor, limit);
    if (page && !page->caught_up) return page;
    const kv::EitherStop either(stop, giving_up_.get_token());
    TRY(node_.await_current(either.token()));
  }
  return local_.await_changes(cursor, limit, wait, stop);
}

void LeaderStore::write(Batch batch, Done done) {
  const Result<Term> term = node_.current_term();
  if (!term) return done(term.error());
  if (term->leader.is_self) return local_.write(std::move(batch), std::move(done));
  done(send_batch(*term, batch));
}

BatchResult LeaderStore::send_batch(const Term& term, const Batch& batch) {
  const std::string body = TRY(client::batch_body(batch));
  const char* target = client::is_restore(batch) ? "/v1/orders/restore" : "/v1/orders/batch";
  const std::string reply =
      TRY(leader_.request(term, "POST", target, body, giving_up_.get_token()));
  return client::read_batch_reply(reply, batch.commands.size());
}

Result<MetaPage> LeaderStore::read_meta(const MetaQuery& query) {
  TRY(catch_up());
  MetaPage page = TRY(local_.read_meta(query));
  page.now += node_.clock_offset();
  return page;
}

Result<> LeaderStore::change_meta(std::span<const MetaChange> changes) {
  const Term term = TRY(node_.current_term());
  if (term.leader.is_self) return local_.change_meta(changes);
  std::string body;
  json::Writer out(body);
  write_meta_changes(out, changes);
  TRY(leader_.request(term, "POST", "/internal/meta", body, giving_up_.get_token()));
  return {};
}

}  // namespace orderbase::cluster
