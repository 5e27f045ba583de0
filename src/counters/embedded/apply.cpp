#include "counters/embedded/apply.h"

#include <algorithm>
#include <string>

#include "counters/embedded/boards.h"
#include "counters/embedded/counts.h"

namespace orderbase::counters::embedded {
namespace {

struct Applier {
  State& state;
  Timestamp now;
  std::size_t leaf_bytes;

  // The next period too, because requests reach the journal a moment out of order.
  bool was_used(const std::string& ref) const {
    return std::ranges::any_of(std::array{0, -1, 1}, [&](int periods) {
      const std::string used_at = state.read(ref_key(now + periods * kRefLifetime, ref));
      return !used_at.empty() && now - ByteReader(used_at).signed_varint() < kRefLifetime;
    });
  }

  template <typename Change>
  Result<Outcome> once(std::string_view board, std::string_view ref, const Change& change) const {
    const std::string scoped = scoped_ref(board, ref);
    if (!ref.empty() && was_used(scoped)) return Outcome::kRepeated;
    TRY(change());
    if (ref.empty()) return Outcome::kApplied;
    std::string used_at;
    ByteWriter(used_at).signed_varint(now);
    state.put(ref_key(now, scoped), std::move(used_at));
    return Outcome::kApplied;
  }

  Result<Outcome> operator()(const Write& write) const { return std::visit(*this, write); }

  Result<Outcome> operator()(const AddIncrements& write) const {
    return once("", write.ref, [&] { return add_increments(state, write.increments, now); });
  }

  Result<Outcome> operator()(const ChangeMembers& write) const {
    return once(write.board, write.ref, [&] { return change_members(state, write, leaf_bytes); });
  }

  Result<Outcome> operator()(const EraseMember& write) const {
    erase_member(state, write);
    return Outcome::kApplied;
  }

  Result<Outcome> operator()(const EraseBoard& write) const {
    erase_board(state, write.board);
    return Outcome::kApplied;
  }

  Result<Outcome> operator()(const EraseCounter& write) const {
    erase_counter(state, write.name);
    return Outcome::kApplied;
  }

  Result<Outcome> operator()(const Floors& floors) const {
    Floors& own = state.progress().floors;
    for (Tier tier = 0; tier < own.size(); ++tier) own[tier] = std::max(own[tier], floors[tier]);
    return Outcome::kApplied;
  }
};

}  // namespace

Result<Outcome> apply_entry(State& state, const Entry& entry, std::size_t leaf_bytes) {
  ++state.progress().position;
  return std::visit(Applier{state, entry.now, leaf_bytes}, entry.change);
}

}  // namespace orderbase::counters::embedded
