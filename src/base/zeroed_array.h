#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>

#include <sys/mman.h>
#include <unistd.h>

namespace orderbase {

// A fixed-size array of zeros, allocated with mmap, so that a page takes memory only once it is
// written. T must be valid as zero bytes, and need no destructor.
template <typename T>
class ZeroedArray {
 public:
  explicit ZeroedArray(std::size_t size) : elements_(nullptr, Unmap{size * sizeof(T)}) {
    void* start =
        mmap(nullptr, size * sizeof(T), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    elements_.reset(static_cast<T*>(start));
    // These arrays are read at random, where small pages cost a miss in the TLB each time.
    madvise(start, size * sizeof(T), MADV_HUGEPAGE);
  }

  std::size_t size() const { return elements_.get_deleter().bytes / sizeof(T); }
  T& operator[](std::size_t index) { return elements_.get()[index]; }
  const T& operator[](std::size_t index) const { return elements_.get()[index]; }

  // Makes some elements zero again, and gives back the memory pages that lie wholly among them.
  void clear(std::size_t first, std::size_t end) {
    static const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    char* bytes = reinterpret_cast<char*>(elements_.get());
    const std::size_t from = first * sizeof(T);
    const std::size_t to = end * sizeof(T);
    const std::size_t pages_from = std::min((from + page - 1) / page * page, to);
    const std::size_t pages_to = std::max(to / page * page, pages_from);
    zero(bytes + from, bytes + pages_from);
    madvise(bytes + pages_from, pages_to - pages_from, MADV_DONTNEED);
    zero(bytes + pages_to, bytes + to);
  }

 private:
  // Leading zeros are skipped, because writing to an untouched page would allocate a huge page.
  static void zero(char* from, char* to) {
    std::fill(std::find_if(from, to, [](char byte) { return byte != 0; }), to, 0);
  }

  struct Unmap {
    std::size_t bytes;
    void operator()(T* start) const { munmap(start, bytes); }
  };

  std::unique_ptr<T, Unmap> elements_;
};

}  // namespace orderbase
