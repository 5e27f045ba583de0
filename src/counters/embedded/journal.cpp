#include "counters/embedded/journal.h"

#include <cstdint>

#include "base/bytes.h"

namespace orderbase::counters::embedded {
namespace {

enum Tag : std::uint8_t { kAdd, kChange, kEraseMember, kEraseBoard, kEraseCounter, kFloors };
// This bit is set in a field change's kind if its value is text.
constexpr std::uint8_t kIsText = 0x80;

struct Encoder {
  ByteWriter out;
  Timestamp now;

  void operator()(const Write& write) { std::visit(*this, write); }

  void operator()(const AddIncrements& write) {
    out.byte(kAdd);
    out.sized(write.ref);
    out.varint(write.increments.size());
    for (const auto& [name, member, by, at] : write.increments) {
      out.sized(name);
      out.sized(member);
      out.signed_varint(by);
      out.signed_varint(wrapping_difference(at.value_or(now), now));
    }
  }

  void operator()(const ChangeMembers& write) {
    out.byte(kChange);
    out.sized(write.board);
    out.sized(write.ref);
    out.byte(write.board_must_be_new ? 1 : 0);
    out.varint(write.members.size());
    for (const auto& [member, fields] : write.members) {
      out.sized(member);
      out.varint(fields.size());
      for (const auto& [kind, field, value] : fields) {
        const auto* text = std::get_if<std::string>(&value);
        out.byte(static_cast<std::uint8_t>(kind) | (text != nullptr ? kIsText : 0));
        out.sized(field);
        text != nullptr ? out.sized(*text) : out.signed_varint(std::get<std::int64_t>(value));
      }
    }
  }

  void operator()(const EraseMember& write) {
    out.byte(kEraseMember);
    out.sized(write.board);
    out.sized(write.member);
  }

  void operator()(const EraseBoard& write) {
    out.byte(kEraseBoard);
    out.sized(write.board);
  }

  void operator()(const EraseCounter& write) {
    out.byte(kEraseCounter);
    out.sized(write.name);
  }

  void operator()(const Floors& floors) {
    out.byte(kFloors);
    for (const std::int64_t floor : floors) out.signed_varint(floor);
  }
};

std::string read_text(ByteReader& in) {
  return std::string(in.sized());
}

AddIncrements read_increments(ByteReader& in, Timestamp now) {
  AddIncrements write{.ref = read_text(in)};
  write.increments.resize(in.count());
  for (Increment& increment : write.increments)
    increment = {read_text(in), read_text(in), in.signed_varint(),
                 wrapping_sum(now, in.signed_varint())};
  return write;
}

FieldChange read_field_change(ByteReader& in) {
  const std::uint8_t kind = in.byte();
  return {static_cast<FieldChange::Kind>(kind & ~kIsText), read_text(in),
          (kind & kIsText) != 0 ? FieldValue(read_text(in)) : FieldValue(in.signed_varint())};
}

ChangeMembers read_member_changes(ByteReader& in) {
  ChangeMembers write{
      .board = read_text(in), .ref = read_text(in), .board_must_be_new = in.byte() != 0};
  write.members.resize(in.count());
  for (auto& [member, fields] : write.members) {
    member = read_text(in);
    fields.resize(in.count());
    for (FieldChange& field : fields) field = read_field_change(in);
  }
  return write;
}

Floors read_floors(ByteReader& in) {
  Floors floors{};
  for (std::int64_t& floor : floors) floor = in.signed_varint();
  return floors;
}

}  // namespace

std::string JournalEntry::encode() const {
  std::string bytes;
  Encoder encoder{ByteWriter(bytes), now};
  encoder.out.signed_varint(now);
  std::visit(encoder, change);
  return bytes;
}

JournalEntry JournalEntry::decode(std::string_view bytes) {
  ByteReader in(bytes);
  const Timestamp now = in.signed_varint();
  switch (in.byte()) {
    case kAdd:
      return {read_increments(in, now), now};
    case kChange:
      return {read_member_changes(in), now};
    case kEraseMember:
      return {EraseMember{read_text(in), read_text(in)}, now};
    case kEraseBoard:
      return {EraseBoard{read_text(in)}, now};
    case kEraseCounter:
      return {EraseCounter{read_text(in)}, now};
    case kFloors:
      return {read_floors(in), now};
    default:
      throw MalformedBytes("the journal of the counters has an unknown entry");
  }
}

}  // namespace orderbase::counters::embedded
