#include "importer/shift.h"

#include <exception>
#include <utility>

namespace orderbase::importer {
namespace {

std::int64_t rejected_rows(const Advance& advance) {
  return static_cast<std::int64_t>(advance.tally.rejected);
}

}  // namespace

Shift::Shift(const Workplace& workplace, const Lease& lease, Gate& gate)
    : gate_(&gate),
      report_{lease.epoch, lease.incarnation, lease.done, {.to = lease.done}},
      thread_([this, &workplace, lease](const std::stop_token& stop) {
        work(workplace, lease, stop);
      }) {}

Shift::~Shift() {
  stop();
  thread_.join();
  gate_->count_unsaved(-rejected_rows(report_.advance) - rejected_rows(unreported_));
}

const Report& Shift::next_report() {
  if (!std::exchange(is_reporting_, true)) {
    const std::scoped_lock lock(mutex_);
    report_.advance.append(std::exchange(unreported_, {}));
    report_.leaves = has_ended_;
  }
  return report_;
}

void Shift::mark_recorded() {
  gate_->count_unsaved(-rejected_rows(report_.advance));
  report_.from = report_.advance.to;
  report_.advance = {.to = report_.from};
  is_reporting_ = false;
}

std::optional<Error> Shift::failure() {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

bool Shift::admit(std::uint64_t orders, const std::stop_token& stop) {
  const std::optional<SteadyClock::time_point> admitted = gate_->admit(orders, paced_from_, stop);
  paced_from_ = admitted.value_or(paced_from_);
  return admitted.has_value();
}

void Shift::report(Advance advance) {
  const std::scoped_lock lock(mutex_);
  gate_->count_unsaved(rejected_rows(advance));
  unreported_.append(std::move(advance));
}

void Shift::work(const Workplace& workplace, const Lease& lease, const std::stop_token& stop) {
  Result<> ran;
  try {
    ran = run_task(workplace, lease.task, lease.done, *this, stop);
  } catch (const std::exception& failure) {
    ran = Error{ErrorCode::kUnavailable, failure.what()};
  }
  {
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    if (!ran && !stop.stop_requested()) failure_ = ran.error();
  }
  gate_->announce();
}

}  // namespace orderbase::importer
