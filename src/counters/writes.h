#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.h"
#include "base/time.h"

// The writes to counters and boards. An empty ref or member means none.
namespace orderbase::counters {

struct Increment {
  std::string name;
  std::string member;
  std::int64_t by = 1;
  std::optional<Timestamp> at;
};

struct AddIncrements {
  std::vector<Increment> increments;
  std::string ref;
};

using FieldValue = std::variant<std::int64_t, std::string>;

struct FieldChange {
  enum class Kind : std::uint8_t { kSet, kAdd, kRemove };

  Kind kind;
  std::string field;
  FieldValue value;
};

struct MemberChange {
  std::string member;
  std::vector<FieldChange> fields;  // applied in order
};

struct ChangeMembers {
  std::string board;
  std::vector<MemberChange> members;
  std::string ref;
  bool board_must_be_new = false;
};

struct EraseMember {
  std::string board;
  std::string member;
};

struct EraseBoard {
  std::string board;
};

struct EraseCounter {
  std::string name;
};

using Write = std::variant<AddIncrements, ChangeMembers, EraseMember, EraseBoard, EraseCounter>;

enum class Outcome : std::uint8_t { kApplied, kRepeated };

// Returns the key under which a ref is stored. All counters share one scope; each board has its
// own.
inline std::string scoped_ref(std::string_view board, std::string_view ref) {
  return std::string(board).append(1, '\0').append(ref);
}

// The errors that depend on stored data are made here, so that both engines word them alike.
Error counter_out_of_range(std::string_view name);
Error board_exists(std::string_view board);

enum class MemberFault : std::uint8_t { kOutOfRange, kAddsToText, kTooLarge, kTooLargeTogether };
// `member` and `field` are the positions of the refused change in the request.
Error member_refused(const ChangeMembers& write, std::size_t member, std::size_t field,
                     MemberFault fault);

}  // namespace orderbase::counters
