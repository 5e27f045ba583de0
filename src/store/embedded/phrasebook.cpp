#include "store/embedded/phrasebook.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "base/text.h"

namespace orderbase::embedded {

Phrasebook::Phrasebook()
    : seed_(std::random_device()()),
      phrases_(kAllBytes),
      places_(kMaxPhrases + 1),
      slots_(kSlots) {}

void Phrasebook::learn(ByteWriter& out, std::string_view text) {
  const Probe found = probe(text);
  write_token(out, found.place ? found.place : add(text, found), text);
}

bool Phrasebook::write_known(ByteWriter& out, std::string_view text, Place& expected) const {
  std::optional<Place> place = expected;
  if (expected >= places_[size()] || text_at(expected) != text) {
    // Asked first: once the book is full, a text that is not found never will be.
    const bool is_final = !has_room_for(text);
    place = probe(text).place;
    if (!place && !is_final) return false;
  }
  if (place) expected = *place + kHeadBytes + text.size();
  write_token(out, place, text);
  return true;
}

void Phrasebook::prefetch(std::span<const std::string_view> texts) const {
  constexpr std::size_t kCacheLine = 64;
  for (const std::string_view text : texts) {
    const std::uint32_t entry =
        slots_[hash_of(text, seed_) % kSlots].load(std::memory_order_relaxed);
    const char* phrase = &phrases_[entry % (1U << kPlaceBits)];
    __builtin_prefetch(phrase);
    __builtin_prefetch(phrase + kCacheLine / 2);
  }
}

void Phrasebook::write(ByteWriter& out, std::string_view text) const {
  write_token(out, probe(text).place, text);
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
  return text_at(places_[head >> 1]);
}

std::string Phrasebook::save_from(std::uint32_t first) const {
  std::string saved;
  ByteWriter out(saved);
  for (std::uint32_t number = first; number < size(); ++number) out.sized(text_at(places_[number]));
  return saved;
}

void Phrasebook::load(std::string_view saved) {
  for (ByteReader in(saved); !in.at_end();) {
    const std::string_view text = in.sized();
    if (!add(text, probe(text))) throw MalformedBytes("a stored phrasebook is too large");
  }
}

Phrasebook::Probe Phrasebook::probe(std::string_view text) const {
  const std::uint64_t hash = hash_of(text, seed_);
  const auto tag = static_cast<std::uint32_t>(hash >> (32 + kPlaceBits));
  for (std::size_t slot = hash % kSlots;; slot = (slot + 1) % kSlots) {
    const std::uint32_t entry = slots_[slot].load(std::memory_order_acquire);
    if (entry == 0) return {slot, tag, std::nullopt};
    const Place place = entry % (1U << kPlaceBits) - 1;
    if (entry >> kPlaceBits == tag && text_at(place) == text) return {slot, tag, place};
  }
}

std::optional<Phrasebook::Place> Phrasebook::add(std::string_view text, const Probe& missed) {
  if (!has_room_for(text)) return std::nullopt;
  const std::uint32_t number = size();
  const Place place = places_[number];
  const std::uint32_t head = number << 8 | text.size();
  std::memcpy(&phrases_[place], &head, kHeadBytes);
  std::ranges::copy(text, &phrases_[place + kHeadBytes]);
  places_[number + 1] = place + kHeadBytes + text.size();
  slots_[missed.slot].store(missed.tag << kPlaceBits | (place + 1), std::memory_order_release);
  size_.store(number + 1, std::memory_order_release);
  return place;
}

bool Phrasebook::has_room_for(std::string_view text) const {
  const std::uint32_t count = size();
  return count < kMaxPhrases && places_[count] - kHeadBytes * count < kMaxBytes &&
         text.size() <= kMaxPhraseBytes;
}

// An odd varint that holds a number, or an even one that holds the size of the text that follows.
void Phrasebook::write_token(ByteWriter& out, std::optional<Place> place,
                             std::string_view text) const {
  if (place) return out.varint(head_at(*place) >> 8 << 1 | 1);
  out.varint(text.size() << 1);
  out.raw(text);
}

std::uint32_t Phrasebook::head_at(Place place) const {
  std::uint32_t head = 0;
  std::memcpy(&head, &phrases_[place], kHeadBytes);
  return head;
}

std::string_view Phrasebook::text_at(Place place) const {
  return {&phrases_[place + kHeadBytes], head_at(place) & 0xff};
}

}  // namespace orderbase::embedded
