#pragma once

#include <cstddef>
#include <string_view>

namespace orderbase::importer {

inline bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

inline bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// Returns -1 unless the text has from `fewest` to `most` digits.
inline int number_of(std::string_view digits, std::size_t fewest, std::size_t most) {
  if (digits.size() < fewest || digits.size() > most || !is_digit(digits.front())) return -1;
  int number = 0;
  for (const char digit : digits) number = number * 10 + (digit - '0');
  return number;
}

// Consumes tokens from the front of a text.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  bool take(std::string_view literal) {
    if (at_end() || rest_.front() != literal.front() || !rest_.starts_with(literal)) return false;
    rest_.remove_prefix(literal.size());
    return true;
  }

  bool take_any(std::string_view characters) {
    if (at_end() || characters.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // Consumes one space, which may be a no-break, a thin or a narrow one.
  bool take_space() { return take(" ") || take("\u00A0") || take("\u2009") || take("\u202F"); }

  bool take_spaces() {
    const bool found = take_space();
    while (found && take_space()) {
    }
    return found;
  }

  std::string_view digits() { return take_while(is_digit); }
  std::string_view letters() { return take_while(is_letter); }

 private:
  std::string_view take_while(bool (*belongs)(char)) {
    std::size_t count = 0;
    while (count < rest_.size() && belongs(rest_[count])) ++count;
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace orderbase::importer
