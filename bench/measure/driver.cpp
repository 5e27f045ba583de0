#include "measure/driver.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include <sys/epoll.h>

#include "system/host.h"
#include "system/process.h"

namespace orderbase::bench {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kReplyTimeout = std::chrono::minutes(2);

Seconds processor_time() {
  return Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

class Driver {
 public:
  Driver(const std::deque<Request>& requests, const RoundPlan& plan)
      : requests_(requests), plan_(plan) {
    round_.latencies.reserve(requests.size());
  }

  Result<Round> run(std::span<const std::unique_ptr<Connection>> connections) {
    std::vector<Channel> channels;
    for (const auto& connection : connections) channels.push_back({.connection = connection.get()});
    for (Channel& channel : channels) TRY(watch(channel, EPOLL_CTL_ADD, EPOLLIN));

    const Seconds processor_time_before = processor_time();
    started_ = SteadyClock::now();
    for (Channel& channel : channels) free_.push_back(&channel);
    while (wants_more() || (round_.latencies.size() < round_.sent && !plan_.abandon)) {
      while (!free_.empty() && is_due()) {
        Channel& channel = *free_.back();
        free_.pop_back();
        TRY(advance(channel, send_next(channel)));
      }
      if (wants_more() || round_.latencies.size() < round_.sent) TRY(serve_ready_channels());
    }
    round_.elapsed = SteadyClock::now() - started_;
    round_.processor_time = processor_time() - processor_time_before;
    return std::move(round_);
  }

 private:
  // A connection and its request in flight.
  struct Channel {
    Connection* connection;
    std::uint32_t events = 0;
    bool busy = false;
    std::size_t position = 0;
    SteadyClock::time_point sent_at;
  };

  bool wants_more() const {
    return round_.sent < std::min(requests_.size(), plan_.max_requests) &&
           SteadyClock::now() - started_ < plan_.duration;
  }

  bool is_due() const {
    if (refused_.empty() && !wants_more()) return false;
    const Seconds elapsed = SteadyClock::now() - started_;
    return !plan_.arrivals_per_second ||
           static_cast<double>(attempts_) <= elapsed.count() * *plan_.arrivals_per_second;
  }

  bool is_sample(std::size_t position) const {
    return plan_.sample_stride != 0 && position % plan_.sample_stride == 0;
  }

  Result<> serve_ready_channels() {
    const int count = epoll_wait(epoll_.number(), ready_.data(), static_cast<int>(ready_.size()),
                                 plan_.arrivals_per_second ? 1 : kReplyTimeout.count());
    if (interrupted()) return failure("interrupted");
    if (count < 0) return errno == EINTR ? Result<>() : system_failure("wait for replies");
    if (count > 0) last_reply_at_ = SteadyClock::now();
    if (SteadyClock::now() - last_reply_at_ >= kReplyTimeout)
      return failure("the server has stopped answering");
    for (const epoll_event& event : std::span(ready_).first(count)) {
      Channel& channel = *static_cast<Channel*>(event.data.ptr);
      if (!channel.busy) return failure("the server closed an idle connection");
      TRY(advance(channel, channel.connection->resume()));
    }
    return {};
  }

  Result<> advance(Channel& channel, Result<IoState> progress) {
    while (!progress || *progress == IoState::kDone) {
      TRY(progress ? record_reply(channel) : record_refusal(channel, progress.error()));
      progress = is_due() ? send_next(channel) : IoState::kWantsRead;
    }
    if (!channel.busy) free_.push_back(&channel);
    const std::uint32_t events = *progress == IoState::kWantsWrite ? EPOLLOUT : EPOLLIN;
    return events == channel.events ? Result<>() : watch(channel, EPOLL_CTL_MOD, events);
  }

  Result<IoState> send_next(Channel& channel) {
    channel.busy = true;
    ++attempts_;
    channel.position = refused_.empty() ? round_.sent++ : refused_.back();
    if (!refused_.empty()) refused_.pop_back();
    channel.sent_at = SteadyClock::now();
    return channel.connection->send(requests_[channel.position], is_sample(channel.position)
                                                                     ? ReplyMode::kAnswer
                                                                     : ReplyMode::kStatus);
  }

  Result<> record_reply(Channel& channel) {
    channel.busy = false;
    round_.latencies.emplace_back(SteadyClock::now() - channel.sent_at);
    if (is_sample(channel.position)) {
      round_.samples[channel.position] = TRY(channel.connection->take_answer());
    }
    return {};
  }

  Result<> record_refusal(Channel& channel, const Error& error) {
    if (error.code != ErrorCode::kOverloaded || !plan_.arrivals_per_second) return error;
    channel.busy = false;
    round_.refusals.emplace_back(SteadyClock::now() - channel.sent_at);
    refused_.push_back(channel.position);
    return {};
  }

  Result<> watch(Channel& channel, int operation, std::uint32_t events) {
    channel.events = events;
    epoll_event event{.events = events, .data = {.ptr = &channel}};
    if (epoll_ctl(epoll_.number(), operation, channel.connection->socket(), &event) != 0) {
      return system_failure("watch a connection");
    }
    return {};
  }

  const std::deque<Request>& requests_;
  RoundPlan plan_;
  Descriptor epoll_{epoll_create1(EPOLL_CLOEXEC)};
  std::array<epoll_event, 256> ready_{};
  SteadyClock::time_point started_;
  SteadyClock::time_point last_reply_at_ = SteadyClock::now();
  std::vector<Channel*> free_;
  std::vector<std::size_t> refused_;  // positions to send again
  std::size_t attempts_ = 0;
  Round round_;
};

}  // namespace

Result<Round> drive(std::span<const std::unique_ptr<Connection>> connections,
                    const std::deque<Request>& requests, const RoundPlan& plan) {
  return Driver(requests, plan).run(connections);
}

Result<Answer> answer_to(const std::unique_ptr<Connection>& connection, Request request) {
  return TRY(drive({&connection, 1}, {std::move(request)}, {.sample_stride = 1})).samples.at(0);
}

}  // namespace orderbase::bench
