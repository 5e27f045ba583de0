#include "replication/entry.h"

#include "base/bytes.h"
#include "base/text.h"

namespace orderbase::replication {

std::string EntryHead::encode() const {
  std::string bytes;
  ByteWriter out(bytes);
  out.varint(position);
  out.fixed(tag);
  out.fixed(previous);
  out.varint(epoch);
  out.fixed(leader);
  out.varint(mark);
  out.varint(total_bytes);
  out.signed_varint(at);
  out.fixed(hash_of(bytes));
  return bytes;
}

EntryHead EntryHead::decode(std::string_view bytes) {
  ByteReader in(bytes);
  // Evaluated from left to right.
  const EntryHead head{in.varint(), in.fixed(),  in.fixed(),  in.varint(),
                       in.fixed(),  in.varint(), in.varint(), in.signed_varint()};
  if (head.encode() != bytes) throw MalformedBytes("the head of a log's entry fails its checksum");
  return head;
}

std::uint64_t Entry::checksum() const {
  return hash_of(changes, head.tag);
}

}  // namespace orderbase::replication
