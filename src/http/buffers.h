#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace orderbase::http {

// The most that a connection keeps allocated in each of its buffers between requests.
inline constexpr std::size_t kIdleBufferBytes = std::size_t{4} << 10;

// Empties `text`, and frees its memory if it has more than kIdleBufferBytes.
inline void clear_and_shrink(std::string& text) {
  text.clear();
  if (text.capacity() > kIdleBufferBytes) text.shrink_to_fit();
}

// Bytes that were received and not yet parsed.
class InputBuffer {
 public:
  std::string_view unread() const { return {bytes_.data() + begin_, end_ - begin_}; }
  void consume(std::size_t size) { begin_ += size; }

  // Returns space for the next read, which is valid until the next call. The buffer is resized to
  // `capacity`, or to more if unread bytes would fill over half of it.
  std::span<char> prepare(std::size_t capacity) {
    const std::string_view kept = unread();
    while (capacity < 2 * kept.size()) capacity *= 2;
    if (capacity != bytes_.size()) {
      std::vector<char> resized(capacity);
      std::ranges::copy(kept, resized.begin());
      bytes_ = std::move(resized);
    } else if (begin_ > 0) {
      std::ranges::copy(kept, bytes_.begin());
    }
    begin_ = 0;
    end_ = kept.size();
    return std::span(bytes_).subspan(end_);
  }

  void commit(std::size_t size) { end_ += size; }

 private:
  std::vector<char> bytes_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

// Bytes to send. The head and the body go out in one gather write, so the body is never copied.
struct OutputBuffer {
  std::string head;
  std::string body;
  std::size_t sent = 0;

  std::string_view unsent_head() const {
    return std::string_view(head).substr(std::min(sent, head.size()));
  }
  std::string_view unsent_body() const {
    return std::string_view(body).substr(sent - std::min(sent, head.size()));
  }
  bool is_sent() const { return sent == head.size() + body.size(); }

  void clear() {
    head.clear();
    clear_and_shrink(body);
    sent = 0;
  }
};

}  // namespace orderbase::http
