#pragma once

#include <cstddef>
#include <memory>
#include <new>

#include <sys/mman.h>

namespace orderbase {

// A fixed array of zeros, straight from the system: a page takes memory only once it is written,
// and all of it is given back at once. T must be valid as zero bytes, and need no destructor.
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

  T& operator[](std::size_t index) { return elements_.get()[index]; }
  const T& operator[](std::size_t index) const { return elements_.get()[index]; }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(T* start) const { munmap(start, bytes); }
  };

  std::unique_ptr<T, Unmap> elements_;
};

}  // namespace orderbase
