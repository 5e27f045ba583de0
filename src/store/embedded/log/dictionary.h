#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/zeroed_array.h"
#include "kv/commit_log.h"
#include "kv/database.h"

namespace orderbase::embedded {

// Dictionary encoding for the texts that orders repeat. A text is stored as a token: its number, in
// one to three bytes, or the text itself if the dictionary has no room for it. Entries are never
// removed, so an interned text keeps its token for ever, and tokens can be compared instead of
// texts.
//
// One thread calls intern(). Any thread may call the const methods meanwhile.
class Dictionary {
 public:
  using Offset = std::uint32_t;  // where an entry starts in memory; the first is at zero

  Dictionary();

  // Adds `text` if it is new and there is room, and writes its token.
  void intern(ByteWriter& out, std::string_view text);
  // The same without writing.
  void intern(std::string_view text);
  void write(ByteWriter& out, std::string_view text) const;
  // Writes the token, or returns false if intern() would add the text. Texts often recur in their
  // first order, like a SKU and its name, so the entry at `expected` is tried first.
  bool write_known(ByteWriter& out, std::string_view text, Offset& expected) const;
  // Prefetches the entries of several texts, so that the cache misses overlap.
  void prefetch(std::span<const std::string_view> texts) const;
  std::string token(std::string_view text) const;
  // The result points into the dictionary or into the input.
  std::string_view read(ByteReader& in) const;
  // Returns the bytes of the next token without decoding it.
  static std::string_view skip(ByteReader& in) {
    const std::string_view start = in.rest();
    if (const std::uint64_t head = in.varint(); (head & 1) == 0) in.raw(head >> 1);
    return start.substr(0, start.size() - in.rest().size());
  }

  std::uint32_t size() const { return size_.load(std::memory_order_acquire); }
  // save_from() encodes the entries from number `first` on, and load() appends such entries.
  std::string save_from(std::uint32_t first) const;
  void load(std::string_view saved);

 private:
  // These are part of the stored format: a full dictionary must stay full, or tokens would change.
  static constexpr std::uint32_t kMaxEntries = 1 << 18;
  static constexpr std::uint32_t kMaxBytes = 6 << 20;
  static constexpr std::size_t kMaxTextBytes = 255;
  static constexpr std::size_t kSlots = std::size_t{2} * kMaxEntries;

  // An entry's number, size and text are adjacent, so that one cache miss fetches them all.
  static constexpr std::size_t kHeadBytes = 4;
  static constexpr int kOffsetBits = 23;
  static constexpr std::size_t kAllBytes = kMaxBytes + kMaxTextBytes + kHeadBytes * kMaxEntries;
  static_assert(kAllBytes < 1 << kOffsetBits);

  struct Probe {
    std::size_t slot;
    std::uint32_t tag;
    std::optional<Offset> offset;
  };

  Probe probe(std::string_view text) const;
  std::optional<Offset> add(std::string_view text, const Probe& missed);
  bool has_room_for(std::string_view text) const;
  void write_token(ByteWriter& out, std::optional<Offset> offset, std::string_view text) const;
  std::uint32_t head_at(Offset offset) const;
  std::string_view text_at(Offset offset) const;

  std::uint64_t seed_;
  ZeroedArray<char> entries_;
  ZeroedArray<Offset> offsets_;  // by entry number, followed by the end of the last entry
  // A hash table. A slot is zero, or some bits of a text's hash followed by its offset plus one.
  ZeroedArray<std::atomic<std::uint32_t>> slots_;
  std::atomic<std::uint32_t> size_ = 0;
};

// A store's dictionaries. There are three, so that a flood of one kind of text cannot fill the
// others. Buyers, refs and details are never interned.
class Dictionaries {
 public:
  explicit Dictionaries(kv::Database& db);

  // Adds the entries that are new since the last call to `batch`, so that they commit with the
  // first records that use them.
  void stage(kv::WriteBatch& batch);
  // Loads the stored entries that it lacks. It throws if it has entries that were never staged.
  void load_new(kv::Database& db);

  Dictionary labels;  // types, symbols and statuses
  Dictionary sellers;
  Dictionary products;  // SKUs and item names

 private:
  std::array<Dictionary*, 3> all() { return {&labels, &sellers, &products}; }

  kv::Family family_;
  std::array<std::uint32_t, 3> saved_{};
};

}  // namespace orderbase::embedded
