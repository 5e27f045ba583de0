#include "counters/embedded/boards.h"

#include <map>
#include <string>
#include <utility>

#include "counters/embedded/ranked_set.h"
#include "counters/embedded/ranking.h"
#include "counters/records.h"

namespace orderbase::counters::embedded {
namespace {

// Each member's record starts with this, because an empty value would mean an erased member.
constexpr char kPresent = '=';

// A board exists while it has members.
struct BoardHead {
  Id id = 0;
  std::uint64_t members = 0;
  NodeId next_node = 1;

  static BoardHead read(const State& state, std::string_view board) {
    const std::string bytes = state.read(head_key(Collection::kBoards, board));
    if (bytes.empty()) return {};
    ByteReader in(bytes);
    return {in.varint(), in.varint(), in.varint()};
  }

  void write(State& state, std::string_view board) const {
    std::string bytes;
    ByteWriter out(bytes);
    for (const std::uint64_t number : {id, members, next_node}) out.varint(number);
    state.put(head_key(Collection::kBoards, board), members > 0 ? std::move(bytes) : "");
  }
};

std::optional<std::string> read_record(const State& state, const BoardHead& head,
                                       std::string_view member) {
  const std::string stored = state.read(member_key(head.id, member));
  return stored.empty() ? std::nullopt : std::optional(stored.substr(1));
}

std::optional<MemberFault> apply(const FieldChange& change, Fields& fields) {
  if (change.kind == FieldChange::Kind::kRemove) {
    fields.erase(change.field);
  } else if (change.kind == FieldChange::Kind::kSet) {
    fields[change.field] = change.value;
  } else {
    auto* number = std::get_if<std::int64_t>(&fields[change.field]);
    if (number == nullptr) return MemberFault::kAddsToText;
    *number += std::get<std::int64_t>(change.value);
    if (!is_in_range(*number)) return MemberFault::kOutOfRange;
  }
  return std::nullopt;
}

struct RecordChange {
  std::optional<std::string> before;
  std::string after;
};

using RecordChanges = std::map<std::string_view, RecordChange>;  // by member

Result<RecordChanges> decide(const State& state, const BoardHead& head,
                             const ChangeMembers& write) {
  RecordChanges changes;
  std::size_t all_fields = 0;
  std::size_t all_bytes = 0;
  for (std::size_t member = 0; member < write.members.size(); ++member) {
    const MemberChange& change = write.members[member];
    const auto [found, is_first] = changes.try_emplace(change.member);
    auto& [before, after] = found->second;
    if (is_first) after = (before = read_record(state, head, change.member)).value_or("");
    Fields fields = decode_record(after);
    for (std::size_t field = 0; field < change.fields.size(); ++field) {
      if (const std::optional<MemberFault> fault = apply(change.fields[field], fields))
        return member_refused(write, member, field, *fault);
    }
    after = encode_record(fields);
    if (fields.size() > kMaxFields || after.size() > kMaxRecordBytes)
      return member_refused(write, member, 0, MemberFault::kTooLarge);
    all_fields += fields.size();
    all_bytes += after.size();
    if (all_fields > kMaxBoardFields || all_bytes > kMaxBoardBytes)
      return member_refused(write, member, 0, MemberFault::kTooLargeTogether);
  }
  return changes;
}

void reindex(RankedSetWriter& index, std::string_view member, const Fields& before,
             const Fields& after) {
  for (const auto& [field, value] : before) {
    const auto kept = after.find(field);
    if (kept == after.end()) index.erase(holder_entry(field, member));
    if (kept == after.end() || kept->second != value)
      index.erase(value_entry(field, value, member));
  }
  for (const auto& [field, value] : after) {
    const auto had = before.find(field);
    if (had == before.end()) index.insert(holder_entry(field, member));
    if (had == before.end() || had->second != value)
      index.insert(value_entry(field, value, member));
  }
}

}  // namespace

Result<> change_members(State& state, const ChangeMembers& write, std::size_t leaf_bytes) {
  BoardHead head = BoardHead::read(state, write.board);
  if (write.board_must_be_new && head.members > 0) return board_exists(write.board);
  const RecordChanges changes = TRY(decide(state, head, write));
  if (changes.empty()) return {};

  if (head.members == 0) head.id = state.replay_state().next_id++;
  RankedSetWriter index(state, head.id, head.next_node, leaf_bytes);
  for (const auto& [member, change] : changes) {
    if (!change.before) {
      index.insert(member_entry(member));
      ++head.members;
    }
    reindex(index, member, decode_record(change.before.value_or("")), decode_record(change.after));
    state.put(member_key(head.id, member), kPresent + change.after);
  }
  head.next_node = index.next_node();
  head.write(state, write.board);
  return {};
}

void erase_member(State& state, const EraseMember& write) {
  BoardHead head = BoardHead::read(state, write.board);
  const std::optional<std::string> record = read_record(state, head, write.member);
  if (!record) return;
  RankedSetWriter index(state, head.id, head.next_node, /*leaf_bytes=*/0);
  reindex(index, write.member, decode_record(*record), {});
  index.erase(member_entry(write.member));
  state.put(member_key(head.id, write.member), "");
  --head.members;
  head.write(state, write.board);
}

void erase_board(State& state, std::string_view board) {
  const BoardHead head = BoardHead::read(state, board);
  if (head.members == 0) return;
  BoardHead().write(state, board);
  state.put(deleted_key(head.id), head_key(Collection::kBoards, ""));
}

BoardPage read_page(const State& state, const BoardQuery& query) {
  const BoardHead head = BoardHead::read(state, query.board);
  BoardPage page{.total = head.members};
  if (head.members == 0) return page;
  RankedSet index(state, head.id);
  std::size_t bytes = 0;
  for (const auto& [member, rank] :
       Ranking(index, head.members, query.sorting).page(query.offset, query.limit)) {
    const std::optional<std::string> record = read_record(state, head, member);
    if (!record) throw MalformedBytes("a board's index names a member that is missing");
    if ((bytes += record->size()) > kMaxBoardBytes) break;
    page.members.push_back({std::string(member), rank, decode_record(*record)});
  }
  return page;
}

std::optional<RankedMember> read_member(const State& state, std::string_view board,
                                        std::string_view member, const Sorting& sorting) {
  const BoardHead head = BoardHead::read(state, board);
  const std::optional<std::string> record = read_record(state, head, member);
  if (!record) return std::nullopt;
  Fields fields = decode_record(*record);
  RankedSet index(state, head.id);
  const std::uint64_t rank = Ranking(index, head.members, sorting).rank_of(member, fields);
  return RankedMember{std::string(member), rank, std::move(fields)};
}

}  // namespace orderbase::counters::embedded
