#include "store/embedded/phrasebook.h"

#include <algorithm>
#include <random>

#include "base/text.h"

namespace orderbase::embedded {
namespace {

// A token is an odd varint that holds a number, or an even one that holds the size of the text
// that follows it.
void write_token(ByteWriter& out, std::optional<std::uint32_t> number, std::string_view text) {
  if (number) return out.varint(std::uint64_t{*number} << 1 | 1);
  out.varint(text.size() << 1);
  out.raw(text);
}

}  // namespace

Phrasebook::Phrasebook()
    : seed_(std::random_device()()),
      texts_(kMaxBytes + kMaxPhraseBytes + 1),
      offsets_(kMaxPhrases + 1),
      slots_(kSlots) {}

void Phrasebook::learn(ByteWriter& out, std::string_view text) {
  const Probe found = probe(text);
  write_token(out, found.number ? found.number : add(text, found.slot), text);
}

bool Phrasebook::write_known(ByteWriter& out, std::string_view text,
                             std::uint32_t& expected) const {
  std::optional<std::uint32_t> number = expected;
  if (expected >= size() || phrase(expected) != text) {
    // Asked first: once the book is full, a text that is not found never will be.
    const bool is_final = !has_room_for(text);
    number = probe(text).number;
    if (!number && !is_final) return false;
  }
  if (number) expected = *number + 1;
  write_token(out, number, text);
  return true;
}

void Phrasebook::write(ByteWriter& out, std::string_view text) const {
  write_token(out, probe(text).number, text);
}

std::string Phrasebook::token(std::string_view text) const {
  std::string bytes;
  ByteWriter out(bytes);
  write(out, text);
  return bytes;
}

std::string_view Phrasebook::read(ByteReader& in) const {
  const std::uint64_t head = in.varint();
  if ((head & 1) == 0) return in.raw(head >> 1);
  if (head >> 1 >= size()) throw MalformedBytes("a stored value names a phrase that is missing");
  return phrase(head >> 1);
}

std::string_view Phrasebook::skip(ByteReader& in) {
  const std::string_view start = in.rest();
  if (const std::uint64_t head = in.varint(); (head & 1) == 0) in.raw(head >> 1);
  return start.substr(0, start.size() - in.rest().size());
}

std::string Phrasebook::save_from(std::uint32_t first) const {
  std::string saved;
  ByteWriter out(saved);
  for (std::uint32_t number = first; number < size(); ++number) out.sized(phrase(number));
  return saved;
}

void Phrasebook::load(std::string_view saved) {
  for (ByteReader in(saved); !in.at_end();) {
    const std::string_view text = in.sized();
    if (!add(text, probe(text).slot)) throw MalformedBytes("a stored phrasebook is too large");
  }
}

Phrasebook::Probe Phrasebook::probe(std::string_view text) const {
  for (std::size_t slot = hash_of(text, seed_) % kSlots;; slot = (slot + 1) % kSlots) {
    const std::uint32_t entry = slots_[slot].load(std::memory_order_acquire);
    if (entry == 0) return {slot, std::nullopt};
    if (phrase(entry - 1) == text) return {slot, entry - 1};
  }
}

std::optional<std::uint32_t> Phrasebook::add(std::string_view text, std::size_t slot) {
  if (!has_room_for(text)) return std::nullopt;
  const std::uint32_t number = size();
  const std::uint32_t start = offsets_[number];
  std::ranges::copy(text, &texts_[start]);
  offsets_[number + 1] = start + text.size();
  slots_[slot].store(number + 1, std::memory_order_release);
  size_.store(number + 1, std::memory_order_release);
  return number;
}

bool Phrasebook::has_room_for(std::string_view text) const {
  const std::uint32_t count = size();
  return count < kMaxPhrases && offsets_[count] < kMaxBytes && text.size() <= kMaxPhraseBytes;
}

std::string_view Phrasebook::phrase(std::uint32_t number) const {
  return {&texts_[offsets_[number]], offsets_[number + 1] - offsets_[number]};
}

}  // namespace orderbase::embedded
