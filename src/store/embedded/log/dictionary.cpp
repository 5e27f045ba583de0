#include "store/embedded/log/dictionary.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "base/text.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {

Dictionary::Dictionary()
    : seed_(std::random_device()()),
      entries_(kAllBytes),
      offsets_(kMaxEntries + 1),
      slots_(kSlots) {}

void Dictionary::intern(ByteWriter& out, std::string_view text) {
  const Probe found = probe(text);
  write_token(out, found.offset ? found.offset : add(text, found), text);
}

void Dictionary::intern(std::string_view text) {
  if (const Probe found = probe(text); !found.offset) add(text, found);
}

bool Dictionary::write_known(ByteWriter& out, std::string_view text, Offset& expected) const {
  std::optional<Offset> offset = expected;
  if (expected >= offsets_[size()] || text_at(expected) != text) {
    // Checked before the probe, since another thread may fill the dictionary with this very text.
    const bool is_final = !has_room_for(text);
    offset = probe(text).offset;
    if (!offset && !is_final) return false;
  }
  if (offset) expected = *offset + kHeadBytes + text.size();
  write_token(out, offset, text);
  return true;
}

void Dictionary::prefetch(std::span<const std::string_view> texts) const {
  constexpr std::size_t kCacheLine = 64;
  for (const std::string_view text : texts) {
    const std::uint32_t packed =
        slots_[hash_of(text, seed_) % kSlots].load(std::memory_order_relaxed);
    const char* start = &entries_[packed % (1U << kOffsetBits)];
    __builtin_prefetch(start);
    __builtin_prefetch(start + kCacheLine / 2);
  }
}

void Dictionary::write(ByteWriter& out, std::string_view text) const {
  write_token(out, probe(text).offset, text);
}

std::string Dictionary::token(std::string_view text) const {
  std::string bytes;
  ByteWriter out(bytes);
  write(out, text);
  return bytes;
}

std::string_view Dictionary::read(ByteReader& in) const {
  const std::uint64_t head = in.varint();
  if ((head & 1) == 0) return in.raw(head >> 1);
  if (head >> 1 >= size())
    throw MalformedBytes("a stored value names a dictionary entry that is missing");
  return text_at(offsets_[head >> 1]);
}

std::string Dictionary::save_from(std::uint32_t first) const {
  std::string saved;
  ByteWriter out(saved);
  for (std::uint32_t number = first; number < size(); ++number)
    out.sized(text_at(offsets_[number]));
  return saved;
}

void Dictionary::load(std::string_view saved) {
  for (ByteReader in(saved); !in.at_end();) {
    const std::string_view text = in.sized();
    if (!add(text, probe(text))) throw MalformedBytes("a stored dictionary is too large");
  }
}

Dictionary::Probe Dictionary::probe(std::string_view text) const {
  const std::uint64_t hash = hash_of(text, seed_);
  const auto tag = static_cast<std::uint32_t>(hash >> (32 + kOffsetBits));
  for (std::size_t slot = hash % kSlots;; slot = (slot + 1) % kSlots) {
    const std::uint32_t packed = slots_[slot].load(std::memory_order_acquire);
    if (packed == 0) return {slot, tag, std::nullopt};
    const Offset offset = packed % (1U << kOffsetBits) - 1;
    if (packed >> kOffsetBits == tag && text_at(offset) == text) return {slot, tag, offset};
  }
}

std::optional<Dictionary::Offset> Dictionary::add(std::string_view text, const Probe& missed) {
  if (!has_room_for(text)) return std::nullopt;
  const std::uint32_t number = size();
  const Offset offset = offsets_[number];
  const std::uint32_t head = number << 8 | text.size();
  std::memcpy(&entries_[offset], &head, kHeadBytes);
  std::ranges::copy(text, &entries_[offset + kHeadBytes]);
  offsets_[number + 1] = offset + kHeadBytes + text.size();
  slots_[missed.slot].store(missed.tag << kOffsetBits | (offset + 1), std::memory_order_release);
  size_.store(number + 1, std::memory_order_release);
  return offset;
}

bool Dictionary::has_room_for(std::string_view text) const {
  const std::uint32_t count = size();
  return count < kMaxEntries && offsets_[count] - kHeadBytes * count < kMaxBytes &&
         text.size() <= kMaxTextBytes;
}

// A token is an odd varint with an entry's number, or an even one with the size of inline text.
void Dictionary::write_token(ByteWriter& out, std::optional<Offset> offset,
                             std::string_view text) const {
  if (offset) return out.varint(head_at(*offset) >> 8 << 1 | 1);
  out.varint(text.size() << 1);
  out.raw(text);
}

std::uint32_t Dictionary::head_at(Offset offset) const {
  std::uint32_t head = 0;
  std::memcpy(&head, &entries_[offset], kHeadBytes);
  return head;
}

std::string_view Dictionary::text_at(Offset offset) const {
  return {&entries_[offset + kHeadBytes], head_at(offset) & 0xff};
}

Dictionaries::Dictionaries(kv::Database& db) : family_(db.family(kv::Usage::kSmall, kStateFamily)) {
  load_new(db);
}

void Dictionaries::load_new(kv::Database& db) {
  for (std::size_t i = 0; i < saved_.size(); ++i) {
    Dictionary& dictionary = *all()[i];
    // A batch that was rolled back left them, and the next leader gives their numbers to others.
    if (dictionary.size() != saved_[i])
      throw kv::Failure("another server has taken the lead", kv::Failure::Cause::kLog);
    kv::Range unread = kv::Range::with_prefix(dictionary_prefix(i));
    unread.from = dictionary_key(i, saved_[i]);
    for (auto saved = db.scan(family_, std::move(unread)); saved.valid(); saved.next()) {
      if (saved.key() != dictionary_key(i, dictionary.size())) {
        throw MalformedBytes("a stored dictionary has a gap");
      }
      dictionary.load(saved.value());
    }
    saved_[i] = dictionary.size();
  }
}

void Dictionaries::stage(kv::WriteBatch& batch) {
  for (std::size_t i = 0; i < saved_.size(); ++i) {
    const Dictionary& dictionary = *all()[i];
    if (dictionary.size() == saved_[i]) continue;
    batch.put(family_, dictionary_key(i, saved_[i]), dictionary.save_from(saved_[i]));
    saved_[i] = dictionary.size();
  }
}

}  // namespace orderbase::embedded
