#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace orderbase::embedded {

// A record's address in the log: its page number, then six bits for its index in the page. Most
// pages run out of bytes before 64 records, so positions have gaps.
using Position = std::uint64_t;

inline constexpr std::size_t kPageRecords = 64;
inline constexpr std::size_t kPageBytes = 4088;  // only a page with a single record can be larger

// A few KiB of consecutive records, each with a length prefix.
class Page {
 public:
  Page(std::uint64_t number, std::string bytes) : number_(number), bytes_(std::move(bytes)) {
    for (ByteReader in(bytes_); !in.at_end();) {
      add_start(bytes_.size() - in.rest().size());
      in.sized();
    }
  }

  std::uint64_t number() const { return number_; }
  std::size_t size() const { return size_; }
  const std::string& bytes() const { return bytes_; }
  Position position(std::size_t index) const { return number_ * kPageRecords + index; }
  Position end() const { return position(size_); }

  // Empty if there is no such record.
  std::string_view record(std::size_t index) const {
    if (index >= size_) return {};
    return ByteReader(std::string_view(bytes_).substr(starts_[index])).sized();
  }

  void append(std::string_view record) {
    add_start(bytes_.size());
    ByteWriter(bytes_).sized(record);
  }

  Page with_record(std::size_t index, std::string_view replacement) const {
    Page result(number_, "");
    for (std::size_t i = 0; i < size_; ++i) result.append(i == index ? replacement : record(i));
    return result;
  }

  void truncate(std::size_t size) {
    if (size < size_) bytes_.resize(starts_[size]);
    size_ = size;
  }

 private:
  void add_start(std::size_t offset) {
    if (size_ == kPageRecords) throw MalformedBytes("a page of the log has too many records");
    starts_[size_++] = offset;
  }

  std::uint64_t number_;
  std::string bytes_;
  std::size_t size_ = 0;
  std::array<std::uint32_t, kPageRecords> starts_{};
};

}  // namespace orderbase::embedded
