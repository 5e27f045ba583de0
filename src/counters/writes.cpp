#include "counters/writes.h"

#include <fmt/core.h>

#include "counters/limits.h"

namespace orderbase::counters {

Error counter_out_of_range(std::string_view name) {
  return invalid_parameter("increments",
                           fmt::format("would take a value of the counter {} out of the range ±{}",
                                       excerpt(name), kMaxValue));
}

Error board_exists(std::string_view board) {
  return {
      ErrorCode::kRefConflict,
      fmt::format("there is a board {} already; delete it, or choose another name", excerpt(board)),
      "name"};
}

Error member_refused(const ChangeMembers& write, std::size_t member, std::size_t field,
                     MemberFault fault) {
  if (fault == MemberFault::kTooLargeTogether) {
    return {ErrorCode::kTooLarge,
            fmt::format("these members would have more than {} fields or {} MiB together; send "
                        "fewer at a time",
                        kMaxBoardFields, kMaxBoardBytes >> 20),
            "members"};
  }
  const MemberChange& change = write.members.at(member);
  const std::string path = fmt::format("members[{}]", member);
  if (fault == MemberFault::kTooLarge) {
    return {ErrorCode::kTooLarge,
            fmt::format("{} would give {} more than {} fields, or {} bytes of them", path,
                        excerpt(change.member), kMaxFields, kMaxRecordBytes),
            path};
  }
  const std::string param = fmt::format("{}.add.{}", path, change.fields.at(field).field);
  if (fault == MemberFault::kAddsToText)
    return invalid_parameter(param, "adds to a field that holds text");
  return invalid_parameter(param,
                           fmt::format("would take the field out of the range ±{}", kMaxValue));
}

}  // namespace orderbase::counters
