#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace orderbase::redis {

// Each word reaches Redis as it is, whatever bytes it holds.
struct Command {
  template <typename... Words>
  explicit Command(std::string_view name, const Words&... rest) {
    add(name, rest...);
  }

  template <typename... Words>
  Command& add(const Words&... more) {
    (words.push_back(word_of(more)), ...);
    return *this;
  }

  // A cluster routes the command by this key.
  std::string_view first_key() const { return words.at(words.front() == "EVAL" ? 3 : 1); }

  std::vector<std::string> words;

 private:
  static std::string word_of(std::string_view text) { return std::string(text); }
  static std::string word_of(std::integral auto number) { return std::to_string(number); }
};

// A call of a Lua script, which must touch only its keys, all of one slot.
class Script {
 public:
  explicit Script(std::string_view source) : keys_("EVAL", source, 0) {}

  template <typename... Words>
  Script& keys(const Words&... keys) {
    keys_.add(keys...);
    return *this;
  }

  template <typename... Words>
  Script& arguments(const Words&... arguments) {
    arguments_.add(arguments...);
    return *this;
  }

  Command command() const {
    Command whole = keys_;
    whole.words[2] = std::to_string(whole.words.size() - 3);
    whole.words.insert(whole.words.end(), arguments_.words.begin() + 1, arguments_.words.end());
    return whole;
  }

 private:
  Command keys_;
  Command arguments_{""};
};

struct Reply {
  enum class Kind : std::uint8_t { kNil, kText, kArray, kError };

  bool is_nil() const { return kind == Kind::kNil; }
  bool is_error() const { return kind == Kind::kError; }
  // These throw MalformedBytes if the reply has another shape.
  std::int64_t number() const;
  const Reply& operator[](std::size_t index) const;
  std::map<std::string, Reply> as_map() const;  // for a list of alternating names and values

  Kind kind = Kind::kNil;
  std::string text;  // also holds an integer or an error message
  std::vector<Reply> elements;
};

}  // namespace orderbase::redis
