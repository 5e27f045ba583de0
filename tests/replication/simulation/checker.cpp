#include "replication/simulation/checker.h"

#include <chrono>
#include <span>

#include <fmt/core.h>

namespace orderbase::replication::simulation {

void Checker::on_stored(const Entry& entry) {
  const std::uint64_t position = entry.head.position;
  if (position <= log_end_) return;  // a repeated append
  log_end_ = position;
  const bool is_put_back = !stored_tags_.insert(entry.head.tag).second;
  if (is_put_back) begin_doubt();
  if (history_.contains(entry.head)) return;
  if (position <= history_.size()) fork_at(position);
  history_.append(entry);
}

void Checker::fork_at(std::uint64_t position) {
  if (!excuses_losses_)
    return report(kTwoHistories, fmt::format("the log went on without its entry {}", position));
  has_forked_ = true;
  begin_doubt();
  for (std::uint64_t lost = position; lost <= history_.size(); ++lost)
    for_each_write(history_.at(lost).changes, [this](Write write) { replaced_.insert(write); });
  history_.truncate(position - 1);
}

void Checker::on_loss(std::uint64_t last_kept, bool must_be_mended) {
  log_end_ = last_kept;
  has_lost_ = true;
  if (!must_be_mended) excuses_losses_ = true;
  begin_doubt();
}

void Checker::on_applied(const History& copy) {
  const Entry& entry = copy.at(copy.size());
  if (!(has_forked_ ? stored_tags_.contains(entry.head.tag) : history_.contains(entry.head)))
    report(kTwoHistories, fmt::format("a copy's entry {} is not the log's", copy.size()));
  for_each_write(entry.changes, [&](Write write) {
    if (copy.has_twice(write)) report(kDoubledWrite, fmt::format("write {}", write));
  });
}

void Checker::on_read(const Moment& began, const History& shown) {
  if (was_in_doubt_since(began.time)) return;
  if (!history_.contains(shown.last()))
    report(kTwoHistories, fmt::format("a read shows an entry {} that the log lacks", shown.size()));
  for (const Write write : std::span(acknowledged_).first(began.acknowledged)) {
    if (!shown.has(write) && !is_abandoned(write))
      return report(kStaleRead, fmt::format("write {} is missing", write));
  }
}

void Checker::on_leases(int holders) {
  if (holders > 1 && !was_in_doubt_since(scheduler_.now()))
    report(kTwoLeases, fmt::format("the log ends at {}", log_end_));
}

void Checker::on_standing(Standing standing) {
  if (standing == Standing::kAhead && !has_lost_)
    report(kFalseAlarm, "a copy is ahead of a log that lost nothing");
  if (standing == Standing::kDiverged && !has_forked_)
    report(kFalseAlarm, "a copy has diverged from the only history");
}

void Checker::check_no_write_is_lost() {
  for (const Write write : acknowledged_) {
    if (!history_.has(write) && !is_abandoned(write))
      return report(kLostWrite, fmt::format("write {}", write));
  }
}

bool Checker::is_complete(const History& copy) const {
  return copy.size() == (excuses_losses_ ? log_end_ : history_.size()) &&
         history_.starts_with(copy);
}

void Checker::report(std::string_view kind, std::string_view detail) {
  const std::chrono::duration<double> time = scheduler_.now();
  violations_.try_emplace(kind, fmt::format("at {:.3f} s, {}", time.count(), detail));
}

void Checker::begin_doubt() {
  doubt_end_ = scheduler_.now() + Timing().lease;
}

bool Checker::was_in_doubt_since(Duration time) const {
  return excuses_losses_ && (log_end_ < history_.size() || time < doubt_end_);
}

bool Checker::is_abandoned(Write write) const {
  return replaced_.contains(write) && !history_.has(write);
}

}  // namespace orderbase::replication::simulation
