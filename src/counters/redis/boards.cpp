#include <algorithm>
#include <array>
#include <string>

#include "counters/records.h"
#include "counters/redis/operations.h"
#include "counters/redis/scripts.h"

namespace orderbase::counters::on_redis {
namespace {

using redis::Reply;
using redis::Resend;
using redis::Script;

Script write_script(std::string_view source, const Keyspace& space, const ChangeMembers& write,
                    Timestamp now) {
  const KeyGroup group = space.group_of(write.board);
  Script script(source);
  script.keys(group.refs(), group.names(Collection::kBoards), group.members(write.board),
              group.index(write.board));
  script.arguments(write.board, write.ref.empty() ? "" : scoped_ref(write.board, write.ref), now,
                   live_refs_from(now), write.board_must_be_new ? "new" : "", kMaxFields,
                   kMaxRecordBytes, kMaxBoardFields, kMaxBoardBytes);
  return script;
}

void add_change(Script& script, const FieldChange& change) {
  if (change.kind == FieldChange::Kind::kAdd) {
    script.arguments("add", change.field, std::get<std::int64_t>(change.value));
  } else {
    script.arguments(change.kind == FieldChange::Kind::kSet ? "set" : "remove", change.field,
                     encode_value(change.value));
  }
}

Script read_script(const Keyspace& space, std::string_view board, const Sorting& sorting) {
  const KeyGroup group = space.group_of(board);
  Script script(kBoardReadScript);
  script.keys(group.members(board), group.index(board));
  script.arguments(sorting.by, sorting.descending ? "desc" : "asc");
  return script;
}

Result<BoardPage> read(const Keyspace& space, const Script& script) {
  const Reply reply = TRY(space.client->run(script.command()));
  BoardPage page{.total = static_cast<std::uint64_t>(reply[0].number())};
  for (const Reply& row : std::span(reply.elements).subspan(1)) {
    page.members.push_back(
        {row[0].text, static_cast<std::uint64_t>(row[1].number()), decode_record(row[2].text)});
  }
  return page;
}

}  // namespace

Result<Outcome> apply(const Keyspace& space, const ChangeMembers& write, Timestamp now) {
  Script script = write_script(kBoardWriteScript, space, write, now);
  for (const auto& [member, fields] : write.members) {
    script.arguments(member, fields.size());
    for (const FieldChange& field : fields) add_change(script, field);
  }
  const Reply reply = TRY(space.client->run(script.command(), Resend::kNever));
  const std::string& word = reply[0].text;
  if (word == "applied") return Outcome::kApplied;
  if (word == "repeated") return Outcome::kRepeated;
  if (word == "exists") return board_exists(write.board);
  // In the order of MemberFault.
  constexpr auto kFaults = std::to_array<std::string_view>(
      {"out of range", "adds to text", "too large", "too large together"});
  const auto fault = static_cast<MemberFault>(std::ranges::find(kFaults, word) - kFaults.begin());
  return member_refused(write, reply[1].number(), reply[2].number(), fault);
}

Result<Outcome> apply(const Keyspace& space, const EraseMember& write, Timestamp now) {
  // Removing a member must work even when Redis is out of memory.
  const std::string source =
      "#!lua flags=allow-oom" + std::string(kBoardWriteScript.substr(kBoardWriteScript.find('\n')));
  Script script = write_script(source, space, {write.board}, now);
  TRY(space.client->run(script.arguments(write.member, -1).command(), Resend::kNever));
  return Outcome::kApplied;
}

Result<Outcome> apply(const Keyspace& space, const EraseBoard& write, Timestamp /*now*/) {
  const KeyGroup group = space.group_of(write.board);
  Script script(kEraseBoardScript);
  script.keys(group.names(Collection::kBoards), group.members(write.board),
              group.index(write.board));
  TRY(space.client->run(script.arguments(write.board).command(), Resend::kNever));
  return Outcome::kApplied;
}

Result<BoardPage> read_page(const Keyspace& space, const BoardQuery& query) {
  return read(space, read_script(space, query.board, query.sorting)
                         .arguments("page", query.offset, query.limit, kMaxBoardBytes));
}

Result<std::optional<RankedMember>> read_member(const Keyspace& space, std::string_view board,
                                                std::string_view member, const Sorting& sorting) {
  BoardPage page = TRY(read(space, read_script(space, board, sorting).arguments("member", member)));
  if (page.members.empty()) return std::nullopt;
  return std::move(page.members.front());
}

}  // namespace orderbase::counters::on_redis
