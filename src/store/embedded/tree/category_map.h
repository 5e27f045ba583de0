#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/text.h"

namespace orderbase::embedded {

// A hash map keyed by categories or tokens. They are only a few bytes long, so inline hashing and
// comparing beat a library call.
template <typename Value>
class CategoryMap {
 public:
  Value& operator[](std::string_view category) {
    const auto found = map_.find(category);
    return found != map_.end() ? found->second : map_[std::string(category)];
  }

  std::size_t size() const { return map_.size(); }
  auto begin() { return map_.begin(); }
  auto end() { return map_.end(); }

 private:
  struct Hash {
    using is_transparent = void;
    std::size_t operator()(std::string_view bytes) const {
      std::size_t hash = 0;
      for (const char byte : bytes) hash = hash * 257 + static_cast<std::uint8_t>(byte);
      return hash;
    }
  };

  struct Equal {
    using is_transparent = void;
    bool operator()(std::string_view one, std::string_view other) const {
      return same_short_text(one, other);
    }
  };

  boost::unordered_flat_map<std::string, Value, Hash, Equal> map_;
};

}  // namespace orderbase::embedded
