#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace orderbase {

// Thrown when stored bytes are not what their format says.
class MalformedBytes : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// These wrap around, because damaged stored numbers must not cause undefined behaviour.
inline std::int64_t wrapping_sum(std::int64_t one, std::int64_t other) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(one) + other);
}

inline std::int64_t wrapping_difference(std::int64_t one, std::int64_t other) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(one) - other);
}

inline constexpr std::size_t kMaxVarintBytes = 10;

// The encodings of all stored formats and cursors. `Writer` supplies byte() and raw().
template <typename Writer>
class ByteEncoding {
 public:
  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) writer().byte(static_cast<std::uint8_t>(value | 0x80));
    writer().byte(static_cast<std::uint8_t>(value));
  }

  // Zigzag encoding, which is short for values near zero of either sign.
  void signed_varint(std::int64_t value) {
    varint((static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63));
  }

  // Big-endian, so that keys sort as their numbers do.
  void fixed(std::uint64_t value, int width = 8) {
    for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) {
      writer().byte(static_cast<std::uint8_t>(value >> shift));
    }
  }

  void sized(std::string_view bytes) {
    varint(bytes.size());
    writer().raw(bytes);
  }

 private:
  Writer& writer() { return static_cast<Writer&>(*this); }
};

// Appends to a string.
class ByteWriter : public ByteEncoding<ByteWriter> {
 public:
  explicit ByteWriter(std::string& out) : out_(&out) {}

  void byte(std::uint8_t value) { out_->push_back(static_cast<char>(value)); }
  void raw(std::string_view bytes) { out_->append(bytes); }

 private:
  std::string* out_;
};

// A ByteWriter without a capacity check for each byte. The output must fit in `room` bytes, and the
// string must not be used until the writer is destroyed.
class BoundedByteWriter : public ByteEncoding<BoundedByteWriter> {
 public:
  BoundedByteWriter(std::string& out, std::size_t room) : out_(&out) {
    out.resize(out.size() + room);
    next_ = out.data() + out.size() - room;
  }
  BoundedByteWriter(const BoundedByteWriter&) = delete;
  BoundedByteWriter& operator=(const BoundedByteWriter&) = delete;
  ~BoundedByteWriter() { out_->resize(next_ - out_->data()); }

  void byte(std::uint8_t value) { *next_++ = static_cast<char>(value); }
  void raw(std::string_view bytes) { next_ += bytes.copy(next_, bytes.size()); }

 private:
  std::string* out_;
  char* next_ = nullptr;
};

// Reads what ByteWriter wrote. Returned views point into the input. Throws MalformedBytes
// instead of reading past its end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  std::uint8_t byte() { return static_cast<std::uint8_t>(raw(1).front()); }

  std::string_view raw(std::size_t size) {
    if (size > rest_.size()) fail();
    const std::string_view bytes(rest_.data(), size);
    rest_.remove_prefix(size);
    return bytes;
  }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t next = byte();
      value |= (next & 0x7f) << shift;
      if (next < 0x80) return value;
    }
    fail();
  }

  std::int64_t signed_varint() {
    const std::uint64_t value = varint();
    return static_cast<std::int64_t>((value >> 1) ^ (0 - (value & 1)));
  }

  std::uint64_t fixed(int width = 8) {
    std::uint64_t value = 0;
    for (const char next : raw(width)) value = value << 8 | static_cast<std::uint8_t>(next);
    return value;
  }

  std::string_view sized() { return raw(varint()); }

  // Reads the length of a list whose elements take at least a byte each. It cannot exceed the
  // remaining input, so it is safe to reserve.
  std::size_t count() {
    const std::uint64_t value = varint();
    if (value > rest_.size()) fail();
    return value;
  }

 private:
  // Not inlined, so that the readers above stay small.
  [[noreturn, gnu::cold, gnu::noinline]] static void fail() {
    throw MalformedBytes("a stored value is malformed");
  }

  std::string_view rest_;
};

}  // namespace orderbase
