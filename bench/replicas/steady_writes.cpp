#include "replicas/steady_writes.h"

#include <algorithm>
#include <string>
#include <utility>

#include "backends/http_connection.h"
#include "base/threads.h"
#include "client/messages.h"
#include "http/client.h"
#include "json/writer.h"
#include "orders/command_json.h"

namespace orderbase::bench {
namespace {

constexpr std::chrono::milliseconds kWriteInterval(20);

Result<Answer> post_order(http::Client& connection, const CreateOrder& order,
                          const std::stop_token& stop) {
  std::string body;
  json::Writer out(body);
  write_create(out, order);
  const std::string reply =
      TRY(client::body_or_error(TRY(connection.request("POST", "/v1/orders", body, stop))));
  return read_answer({.kind = "create"}, reply);
}

}  // namespace

void SteadyWrites::start(std::size_t server, std::uint16_t port) {
  threads_[server] =
      std::jthread([this, server, port](const std::stop_token& stop) { send(server, port, stop); });
}

std::vector<SteadyWrites::Write> SteadyWrites::since(Instant time) const {
  const std::scoped_lock lock(mutex_);
  return {std::ranges::lower_bound(writes_, time, {}, &Write::answered_at), writes_.end()};
}

void SteadyWrites::send(std::size_t server, std::uint16_t port, const std::stop_token& stop) {
  http::Client connection(net::Address{"127.0.0.1", port});
  Instant sent_at;
  do {
    std::unique_lock lock(mutex_);
    const std::uint64_t index = next_index_++;
    lock.unlock();
    sent_at = Instant::clock::now();
    Result<Answer> id = post_order(connection, orders_.at(index), stop);
    lock.lock();
    writes_.push_back({server, index, sent_at, Instant::clock::now(), std::move(id)});
  } while (pause_for(sent_at + kWriteInterval - Instant::clock::now(), stop));
}

}  // namespace orderbase::bench
