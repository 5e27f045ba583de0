// A client that keeps counters and boards directly in Redis, in the usual way.

#include <array>
#include <cstdlib>
#include <iterator>

#include <fmt/format.h>

#include "backends/counter_backend.h"
#include "backends/socket_connection.h"
#include "base/time.h"
#include "system/host.h"
#include "system/process.h"

namespace orderbase::bench {
namespace {

constexpr auto kStepSeconds = std::to_array<Timestamp>({1, 5, 60, 300, 3'600, 18'000, 86'400});

// Commands that are sent together. The request's min_rows is the number of replies.
class Pipeline {
 public:
  template <typename... Words>
  Pipeline& add(const Words&... words) {
    fmt::format_to(std::back_inserter(bytes()), "*{}\r\n", sizeof...(words));
    (add_word(fmt::to_string(words)), ...);
    ++request_.min_rows;
    return *this;
  }

  Request take() { return std::move(request_); }

 private:
  std::string& bytes() { return request_.parts.front(); }

  void add_word(std::string_view word) {
    fmt::format_to(std::back_inserter(bytes()), "${}\r\n{}\r\n", word.size(), word);
  }

  Request request_{"pipeline", {""}};
};

// No value in the benchmark has a line end in it, so a reply can be read by the line.
class RedisConnection : public SocketConnection {
 public:
  using SocketConnection::SocketConnection;

  Result<IoState> send(const Request& request, ReplyMode mode) override {
    awaited_ = request.min_rows;
    read_ = 0;
    is_in_text_ = false;
    keeps_values_ = mode == ReplyMode::kAnswer;
    return SocketConnection::send(request, mode);
  }

  Result<Answer> take_answer() override { return Answer{std::exchange(values_, {})}; }

 private:
  Result<IoState> read_reply(std::string_view reply) override {
    for (std::size_t end = 0; awaited_ > 0; read_ = end + 1) {
      end = reply.find('\n', read_);
      if (end == std::string_view::npos) return IoState::kWantsRead;
      TRY(read_line(reply.substr(read_, end - read_ - 1)));
    }
    return IoState::kDone;
  }

  Result<> read_line(std::string_view line) {
    const bool is_text = std::exchange(is_in_text_, false);
    if (is_text || line.starts_with(':') || line.starts_with('+')) {
      if (keeps_values_) values_.emplace_back(line.substr(is_text ? 0 : 1));
      --awaited_;
    } else if (line.starts_with('*')) {
      awaited_ += std::strtoull(&line[1], nullptr, 10) - 1;
    } else if (line.starts_with('$') && line != "$-1") {
      is_in_text_ = true;
    } else {
      return failure("an unexpected reply: " + excerpt(line));
    }
    return {};
  }

  std::size_t awaited_ = 0;
  std::size_t read_ = 0;
  bool is_in_text_ = false;
  bool keeps_values_ = false;
  Row values_;
};

class Redis : public CounterBackend {
 public:
  Result<> start(const std::filesystem::path& folder) {
    port_ = TRY(free_port());
    server_ = TRY(Process::start(
        {{REDIS_SERVER, "--bind", "127.0.0.1", "--port", std::to_string(port_), "--save", "",
          "--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0"},
         folder}));
    return server_->wait_until(
        [this] { return server_->output().find("Ready to accept") != std::string::npos; });
  }

  Result<std::string> version() override {
    constexpr std::string_view kLabel = "Redis version=";
    const std::string output = server_->output();
    const std::size_t start = output.find(kLabel) + kLabel.size();
    return output.substr(start, output.find(',', start) - start);
  }

  Result<std::unique_ptr<Connection>> connect() override {
    return std::make_unique<RedisConnection>(TRY(connect_to_loopback(port_)));
  }

  Request count(std::span<const Increment> batch) const override {
    const Timestamp now = system_time() / 1000;
    Pipeline pipeline;
    for (const auto& [counter, member] : batch) {
      for (const Timestamp step : kStepSeconds) {
        const Timestamp bucket = now / step * step;
        pipeline.add("HINCRBY", fmt::format("count:{}:{}", step, counter), bucket, 1);
        if (member.empty()) continue;
        pipeline.add("HINCRBY", fmt::format("members:{}:{}:{}", step, bucket, counter), member, 1);
      }
    }
    return pipeline.take();
  }

  Request total(std::string_view counter) const override {
    return Pipeline().add("HVALS", fmt::format("count:86400:{}", counter)).take();
  }

  Request add(std::string_view board, std::span<const Player> players) const override {
    Pipeline pipeline;
    for (const auto& [name, score, city] : players) {
      pipeline.add("ZADD", board, score, name);
      pipeline.add("HSET", fmt::format("{}:{}", board, name), "score", score, "city", city);
    }
    return pipeline.take();
  }

  Request page(std::string_view board, std::uint64_t offset) const override {
    return Pipeline().add("ZREVRANGE", board, offset, offset + kPageSize - 1, "WITHSCORES").take();
  }

  Request page_by_any_field(std::string_view board, std::uint64_t offset) const override {
    const std::string score = fmt::format("{}:*->score", board);
    return Pipeline()
        .add("SORT", board, "BY", score, "GET", "#", "GET", score, "DESC", "LIMIT", offset,
             kPageSize)
        .take();
  }

  Request rank(std::string_view board, std::string_view player) const override {
    return Pipeline().add("ZREVRANK", board, player).take();
  }

 private:
  std::unique_ptr<Process> server_;
  std::uint16_t port_ = 0;
};

}  // namespace

Result<std::unique_ptr<CounterBackend>> start_redis(const std::filesystem::path& folder) {
  auto redis = std::make_unique<Redis>();
  TRY(redis->start(folder));
  return redis;
}

}  // namespace orderbase::bench
