#include <utility>

#include <fmt/format.h>

#include "backends/backend.h"
#include "backends/counter_backend.h"
#include "backends/http_connection.h"
#include "json/writer.h"

namespace orderbase::bench {
namespace {

class OrderbaseCounters : public CounterBackend {
 public:
  explicit OrderbaseCounters(std::unique_ptr<Backend> server) : server_(std::move(server)) {}

  Result<std::string> version() override { return server_->version(); }
  Result<std::unique_ptr<Connection>> connect() override { return server_->connect(); }

  Request count(std::span<const Increment> batch) const override {
    std::string body;
    json::Writer out(body);
    out.begin_object().key("increments").begin_array();
    for (const auto& [counter, member] : batch) {
      out.begin_object().key("name").string(counter);
      if (!member.empty()) out.key("member").string(member);
      out.end_object();
    }
    out.end_array().end_object();
    return http_post("anything", "/v1/counters", body);
  }

  Request total(std::string_view counter) const override {
    return http_get("total", fmt::format("/v1/counters/{}", counter));
  }

  Request add(std::string_view board, std::span<const Player> players) const override {
    std::string body;
    json::Writer out(body);
    out.begin_object().key("members").begin_array();
    for (const auto& [name, score, city] : players) {
      out.begin_object().key("member").string(name).key("set").begin_object();
      out.key("score").number(score).key("city").string(city).end_object().end_object();
    }
    out.end_array().end_object();
    return http_post("anything", fmt::format("/v1/boards/{}/members", board), body);
  }

  Request page(std::string_view board, std::uint64_t offset) const override {
    return http_get("board", fmt::format("/v1/boards/{}?by=score&offset={}&limit={}", board, offset,
                                         kPageSize));
  }

  Request rank(std::string_view board, std::string_view player) const override {
    return http_get("rank", fmt::format("/v1/boards/{}/members/{}?by=score", board, player));
  }

 private:
  std::unique_ptr<Backend> server_;
};

}  // namespace

Result<std::unique_ptr<CounterBackend>> start_orderbase_counters(
    const std::filesystem::path& folder) {
  return std::make_unique<OrderbaseCounters>(TRY(start_orderbase(folder)));
}

}  // namespace orderbase::bench
