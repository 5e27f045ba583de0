#include "measure/traffic.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/core.h>

#include "system/host.h"
#include "system/process.h"

namespace orderbase::bench {
namespace {

// A round gets more requests than the best rate so far would use. If they run out, it ends early.
constexpr double kHeadroom = 1.5;
// PostgreSQL plans a prepared statement afresh the first five times.
constexpr std::size_t kWarmUpRequestsPerConnection = 6;
constexpr std::size_t kAnswersCheckedAfterACrash = 20;

}  // namespace

Result<> Traffic::tune(std::span<const std::size_t> connection_counts, Seconds round) {
  const Seconds trial = round / 10;
  TRY(set_connections(connection_counts.front()));
  TRY(warm_up(trial));
  if (connection_counts.size() == 1) return {};
  std::size_t best = connection_counts.front();
  double best_trial_rate = 0;
  int poor_trials = 0;
  for (const std::size_t count : connection_counts) {
    TRY(set_connections(count));
    TRY(send({.max_requests = count * kWarmUpRequestsPerConnection, .duration = trial}));
    const double rate = TRY(send({.max_requests = requests_for(trial), .duration = trial})).rate();
    if (rate > best_trial_rate) best = count;
    best_trial_rate = std::max(best_trial_rate, rate);
    // Stop early: where writers conflict, more connections would take minutes to finish.
    poor_trials = rate < best_trial_rate / 2 ? poor_trials + 1 : 0;
    if (poor_trials == 2) break;
  }
  return set_connections(best);
}

Result<Measurement> Traffic::best_rate(std::span<const std::size_t> connection_counts,
                                       Seconds duration, std::size_t samples) {
  TRY(tune(connection_counts, duration));
  Round round = TRY(checked_round(duration, samples));
  return measurement_of(round);
}

Result<Round> Traffic::checked_round(Seconds duration, std::size_t samples) {
  const std::uint64_t first = sent_;
  const std::size_t count = requests_for(duration);
  // A stride whose last digit is 1 samples every kind of query in a mix that repeats every hundred.
  const std::size_t stride = count / samples / 10 * 10 + 1;
  Round round = TRY(send({.max_requests = count, .duration = duration, .sample_stride = stride}));
  for (const auto& [position, answer] : round.samples) {
    if (source_.check) TRY(source_.check(first + position, answer));
  }
  return round;
}

Result<> Traffic::reconnect() {
  const std::size_t count = connections();
  connections_.clear();
  return set_connections(count);
}

Measurement Traffic::measurement_of(Round& round) const {
  return {round.rate(), Timing{percentile(round.latencies, 50), percentile(round.latencies, 99),
                               connections(), round.processor_time / round.elapsed}};
}

Result<Measurement> Traffic::share_under_overload(std::span<const std::size_t> connection_counts,
                                                  Seconds duration, double times,
                                                  std::size_t clients) {
  const double best = TRY(best_rate(connection_counts, duration, 1)).value;
  TRY(set_connections(clients));
  Round round = TRY(send({.max_requests = requests_for(duration),
                          .duration = duration,
                          .arrivals_per_second = times * best}));
  const auto offered = static_cast<double>(round.latencies.size() + round.refusals.size());
  std::string note =
      fmt::format("{:.0f} requests/s at best, {:.1f} times that were sent, {} refused", best,
                  offered / round.elapsed.count() / best, round.refusals.size());
  if (!round.refusals.empty())
    note += fmt::format(" with a p99 of {:.0f} ms", percentile(round.refusals, 99).count() * 1e3);
  return Measurement{round.rate() / best,
                     Timing{percentile(round.latencies, 50), percentile(round.latencies, 99),
                            clients, round.processor_time / round.elapsed},
                     std::move(note)};
}

Result<Seconds> Traffic::crash_after(Seconds duration,
                                     const std::function<Result<>()>& kill_and_restart) {
  const std::uint64_t first = sent_;
  const Round round = TRY(send({.max_requests = requests_for(duration),
                                .duration = duration,
                                .sample_stride = 1,
                                .abandon = true}));
  if (round.samples.empty()) return failure("nothing was acknowledged before the kill");

  const auto killed_at = std::chrono::steady_clock::now();
  TRY(kill_and_restart());
  const Seconds downtime = std::chrono::steady_clock::now() - killed_at;

  const auto checked = std::min(round.samples.size(), kAnswersCheckedAfterACrash);
  for (auto sample = std::prev(round.samples.end(), static_cast<std::ptrdiff_t>(checked));
       sample != round.samples.end(); ++sample) {
    TRY(source_.check(first + sample->first, sample->second));
  }
  return downtime;
}

// No rate is known yet, so the rounds double until one takes long enough.
Result<> Traffic::warm_up(Seconds duration) {
  for (std::size_t count = connections();; count *= 2) {
    const Round round = TRY(send({.max_requests = count, .duration = duration}));
    best_rate_ = round.rate();
    if (round.elapsed >= duration / 2) return {};
  }
}

Result<> Traffic::set_connections(std::size_t count) {
  while (connections_.size() < count) connections_.push_back(TRY(source_.connect()));
  connections_.resize(count);
  return {};
}

Result<Round> Traffic::send(const RoundPlan& plan) {
  while (prepared_.size() < plan.max_requests) {
    if (interrupted()) return failure("interrupted");
    prepared_.push_back(source_.prepare(sent_ + prepared_.size()));
  }
  Round round = TRY(drive(connections_, prepared_, plan));
  const auto answered = std::chrono::steady_clock::now();
  if (source_.settle && !plan.abandon) TRY(source_.settle());
  round.elapsed += std::chrono::steady_clock::now() - answered;
  for (std::size_t done = 0; done < round.sent; ++done, ++sent_) {
    if (source_.record_sent) source_.record_sent(sent_);
    prepared_.pop_front();
  }
  best_rate_ = std::max(best_rate_, round.rate());
  return round;
}

std::size_t Traffic::requests_for(Seconds duration) const {
  return static_cast<std::size_t>(best_rate_ * duration.count() * kHeadroom) + connections();
}

}  // namespace orderbase::bench
