#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "counters/embedded/state.h"
#include "counters/queries.h"

// Reads and changes the boards in a State. The caller must hold its lock.
namespace orderbase::counters::embedded {

// Changes nothing if it refuses.
Result<> change_members(State& state, const ChangeMembers& write, std::size_t leaf_bytes);
void erase_member(State& state, const EraseMember& write);
void erase_board(State& state, std::string_view board);

BoardPage read_page(const State& state, const BoardQuery& query);
std::optional<RankedMember> read_member(const State& state, std::string_view board,
                                        std::string_view member, const Sorting& sorting);

}  // namespace orderbase::counters::embedded
