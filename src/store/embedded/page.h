#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace orderbase::embedded {

// A record's place in the log: its page's number, then six bits for its place in the page. Pages
// close when they are full of bytes, so positions rise with gaps.
using Position = std::uint64_t;

inline constexpr std::size_t kPageRecords = 64;

// A few KiB of consecutive records, each after its size.
class Page {
 public:
  Page(std::uint64_t number, std::string bytes) : number_(number), bytes_(std::move(bytes)) {
    for (ByteReader in(bytes_); !in.at_end();) {
      if (size_ == kPageRecords) throw MalformedBytes("a page of the log has too many records");
      in.sized();
      starts_[++size_] = bytes_.size() - in.rest().size();
    }
  }

  std::uint64_t number() const { return number_; }
  std::size_t size() const { return size_; }
  const std::string& bytes() const { return bytes_; }
  Position position(std::size_t index) const { return number_ * kPageRecords + index; }
  Position end() const { return position(size_); }

  std::string_view record(std::size_t index) const {
    return ByteReader(std::string_view(bytes_).substr(starts_[index])).sized();
  }

  void append(std::string_view record) {
    ByteWriter(bytes_).sized(record);
    starts_[++size_] = bytes_.size();
  }

  void truncate(std::size_t size) {
    size_ = size;
    bytes_.resize(starts_[size]);
  }

 private:
  std::uint64_t number_;
  std::string bytes_;
  std::size_t size_ = 0;
  std::array<std::uint32_t, kPageRecords + 1> starts_{};
};

}  // namespace orderbase::embedded
