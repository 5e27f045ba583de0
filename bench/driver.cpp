#include "driver.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include <sys/epoll.h>

#include "failure.h"
#include "process.h"
#include "socket.h"

namespace orderbase::bench {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kLongestSilence = std::chrono::minutes(2);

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
    std::vector<Lane> lanes;
    for (const auto& connection : connections) lanes.push_back({.connection = connection.get()});
    for (Lane& lane : lanes) TRY(watch(lane, EPOLL_CTL_ADD, EPOLLIN));

    const Seconds processor_time_before = processor_time();
    started_ = SteadyClock::now();
    for (Lane& lane : lanes) free_.push_back(&lane);
    while (wants_more() || (round_.latencies.size() < round_.sent && !plan_.abandon)) {
      while (!free_.empty() && is_due()) {
        Lane& lane = *free_.back();
        free_.pop_back();
        TRY(carry_on(lane, send_next(lane)));
      }
      if (wants_more() || round_.latencies.size() < round_.sent) TRY(serve_ready_lanes());
    }
    round_.elapsed = SteadyClock::now() - started_;
    round_.processor_time = processor_time() - processor_time_before;
    return std::move(round_);
  }

 private:
  // A connection and its request in flight.
  struct Lane {
    Connection* connection;
    std::uint32_t events = 0;
    bool busy = false;
    std::size_t position = 0;
    SteadyClock::time_point sent_at;
  };

  bool wants_more() const {
    return round_.sent < std::min(requests_.size(), plan_.most_requests) &&
           SteadyClock::now() - started_ < plan_.duration;
  }

  bool is_due() const {
    if (refused_.empty() && !wants_more()) return false;
    const Seconds elapsed = SteadyClock::now() - started_;
    return !plan_.arrivals_a_second ||
           static_cast<double>(attempts_) <= elapsed.count() * *plan_.arrivals_a_second;
  }

  bool is_sample(std::size_t position) const {
    return plan_.sample_stride != 0 && position % plan_.sample_stride == 0;
  }

  Result<> serve_ready_lanes() {
    const int count = epoll_wait(epoll_.number(), ready_.data(), static_cast<int>(ready_.size()),
                                 plan_.arrivals_a_second ? 1 : kLongestSilence.count());
    if (interrupted()) return failure("interrupted");
    if (count < 0) return errno == EINTR ? Result<>() : system_failure("wait for replies");
    if (count > 0) heard_at_ = SteadyClock::now();
    if (SteadyClock::now() - heard_at_ >= kLongestSilence)
      return failure("the server has stopped answering");
    for (const epoll_event& event : std::span(ready_).first(count)) {
      Lane& lane = *static_cast<Lane*>(event.data.ptr);
      if (!lane.busy) return failure("the server closed an idle connection");
      TRY(carry_on(lane, lane.connection->resume()));
    }
    return {};
  }

  Result<> carry_on(Lane& lane, Result<Progress> progress) {
    while (!progress || *progress == Progress::kDone) {
      TRY(progress ? record_reply(lane) : record_refusal(lane, progress.error()));
      progress = is_due() ? send_next(lane) : Progress::kWaitsToRead;
    }
    if (!lane.busy) free_.push_back(&lane);
    const std::uint32_t events = *progress == Progress::kWaitsToWrite ? EPOLLOUT : EPOLLIN;
    return events == lane.events ? Result<>() : watch(lane, EPOLL_CTL_MOD, events);
  }

  Result<Progress> send_next(Lane& lane) {
    lane.busy = true;
    ++attempts_;
    lane.position = refused_.empty() ? round_.sent++ : refused_.back();
    if (!refused_.empty()) refused_.pop_back();
    lane.sent_at = SteadyClock::now();
    return lane.connection->send(requests_[lane.position],
                                 is_sample(lane.position) ? Reading::kAnswer : Reading::kStatus);
  }

  Result<> record_reply(Lane& lane) {
    lane.busy = false;
    round_.latencies.emplace_back(SteadyClock::now() - lane.sent_at);
    if (is_sample(lane.position)) {
      round_.samples[lane.position] = TRY(lane.connection->take_answer());
    }
    return {};
  }

  Result<> record_refusal(Lane& lane, const Error& error) {
    if (error.code != ErrorCode::kOverloaded || !plan_.arrivals_a_second) return error;
    lane.busy = false;
    round_.refusals.emplace_back(SteadyClock::now() - lane.sent_at);
    refused_.push_back(lane.position);
    return {};
  }

  Result<> watch(Lane& lane, int operation, std::uint32_t events) {
    lane.events = events;
    epoll_event event{.events = events, .data = {.ptr = &lane}};
    if (epoll_ctl(epoll_.number(), operation, lane.connection->socket(), &event) != 0) {
      return system_failure("watch a connection");
    }
    return {};
  }

  const std::deque<Request>& requests_;
  RoundPlan plan_;
  Descriptor epoll_{epoll_create1(EPOLL_CLOEXEC)};
  std::array<epoll_event, 256> ready_{};
  SteadyClock::time_point started_;
  SteadyClock::time_point heard_at_ = SteadyClock::now();
  std::vector<Lane*> free_;
  std::vector<std::size_t> refused_;  // positions to send again
  std::size_t attempts_ = 0;
  Round round_;
};

}  // namespace

Result<Round> drive(std::span<const std::unique_ptr<Connection>> connections,
                    const std::deque<Request>& requests, const RoundPlan& plan) {
  return Driver(requests, plan).run(connections);
}

}  // namespace orderbase::bench
