#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/zeroed_array.h"

namespace orderbase::embedded {

// Numbers the texts that orders repeat, so that a stored token takes a byte or three and reads
// back without decompression. A book takes each text that it meets until it is full, and never
// forgets one; later texts are spelled out. So once a text has been offered, its token is the
// same for ever, and tokens can be compared in place of texts.
//
// One thread calls learn(); any thread may call the rest meanwhile.
class Phrasebook {
 public:
  using Place = std::uint32_t;  // where a phrase starts in memory; the first is at zero

  Phrasebook();

  // Writes the token of `text`, after giving it a number if it has none and there is room.
  void learn(ByteWriter& out, std::string_view text);
  void write(ByteWriter& out, std::string_view text) const;
  // Writes the token that learn() would, unless that would learn the text. Texts tend to follow
  // each other as they first did, like a SKU and its name, so the `expected` place is tried first.
  bool write_known(ByteWriter& out, std::string_view text, Place& expected) const;
  // Starts to fetch from memory what finding these texts will need, all at once.
  void prefetch(std::span<const std::string_view> texts) const;
  std::string token(std::string_view text) const;
  // The view points into the book or into the input.
  std::string_view read(ByteReader& in) const;
  // The bytes of the next token, unread.
  static std::string_view skip(ByteReader& in) {
    const std::string_view start = in.rest();
    if (const std::uint64_t head = in.varint(); (head & 1) == 0) in.raw(head >> 1);
    return start.substr(0, start.size() - in.rest().size());
  }

  std::uint32_t size() const { return size_.load(std::memory_order_acquire); }
  // The stored form of the phrases from number `first` on, and its inverse.
  std::string save_from(std::uint32_t first) const;
  void load(std::string_view saved);

 private:
  // Part of the stored format: a book that was full must stay full.
  static constexpr std::uint32_t kMaxPhrases = 1 << 18;
  static constexpr std::uint32_t kMaxBytes = 6 << 20;
  static constexpr std::size_t kMaxPhraseBytes = 255;
  static constexpr std::size_t kSlots = std::size_t{2} * kMaxPhrases;

  // A phrase is its number, its size and its text, together so that one trip to memory gets all.
  static constexpr std::size_t kHeadBytes = 4;
  static constexpr int kPlaceBits = 23;
  static constexpr std::size_t kAllBytes = kMaxBytes + kMaxPhraseBytes + kHeadBytes * kMaxPhrases;
  static_assert(kAllBytes < 1 << kPlaceBits);

  struct Probe {
    std::size_t slot;
    std::uint32_t tag;
    std::optional<Place> place;
  };

  Probe probe(std::string_view text) const;
  std::optional<Place> add(std::string_view text, const Probe& missed);
  bool has_room_for(std::string_view text) const;
  void write_token(ByteWriter& out, std::optional<Place> place, std::string_view text) const;
  std::uint32_t head_at(Place place) const;
  std::string_view text_at(Place place) const;

  std::uint64_t seed_;
  ZeroedArray<char> phrases_;
  ZeroedArray<Place> places_;  // by number, and then the end of the last
  // Zero, or some bits of a text's hash and then its place plus one.
  ZeroedArray<std::atomic<std::uint32_t>> slots_;
  std::atomic<std::uint32_t> size_ = 0;
};

}  // namespace orderbase::embedded
