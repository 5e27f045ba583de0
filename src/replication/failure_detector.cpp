#include "replication/failure_detector.h"

#include <algorithm>
#include <utility>

namespace orderbase::replication {
namespace {

// A member's call to a database that has failed may hang for some seconds, and that member may be
// the only one with commits that were lost.
constexpr int kExtraLeasesAfterFailure = 2;

}  // namespace

void FailureDetector::observe(const LogState& state, Duration now) {
  // A longer gap means that this server or the database stalled, which says nothing of the others.
  const Duration elapsed = std::min(now - std::exchange(observed_at_, now), lease_ / 4);
  contact_ = std::min(contact_ + elapsed, lease_);
  const std::map<std::uint64_t, Sighting> before = std::exchange(members_, {});
  for (const Member& member : state.members) {
    Sighting sighting{member.beat, now, {}};
    if (const auto seen = before.find(member.id);
        seen != before.end() && seen->second.beat == member.beat) {
      sighting = seen->second;
      sighting.silence += elapsed;
    }
    members_.emplace(member.id, sighting);
  }
  if (has_steady_contact()) return;

  // A row that has gone may be among the writes that were lost.
  for (auto [id, sighting] : before) {
    sighting.silence += elapsed;
    members_.try_emplace(id, sighting);
  }
  const Duration since_failure = contact_ + kExtraLeasesAfterFailure * lease_;
  const auto is_awaited = [&](const auto& member) {
    return member.second.silence >= lease_ / 2 && member.second.silence <= since_failure;
  };
  if (since_failure >= lease_ && std::ranges::none_of(members_, is_awaited)) contact_ = lease_;
}

void FailureDetector::interrupt() {
  contact_ = -kExtraLeasesAfterFailure * lease_;
  // Nobody waits for a member that had gone before the failure.
  for (auto& [id, sighting] : members_) {
    if (sighting.silence < lease_) sighting.silence = {};
  }
}

Duration FailureDetector::silence_of(std::uint64_t member_id) const {
  return members_.at(member_id).silence;
}

Duration FailureDetector::lease_end_of(std::uint64_t member_id) const {
  return members_.at(member_id).changed_at + lease_;
}

}  // namespace orderbase::replication
