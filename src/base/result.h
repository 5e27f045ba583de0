#pragma once

#include <type_traits>
#include <utility>

#include <tl/expected.hpp>

#include "base/error.h"

// The base folder holds what every layer uses: errors, decimals, times, bytes, text, files and
// threads.
namespace orderbase {

// A value or the reason why there is none. Unlike tl::expected, it cannot be ignored.
template <typename T = void>
class [[nodiscard]] Result : public tl::expected<T, Error> {
 public:
  using tl::expected<T, Error>::expected;
  Result() = default;
  Result(Error error) : tl::expected<T, Error>(tl::unexpect, std::move(error)) {}
};

template <typename T>
T value_of(Result<T>&& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace orderbase

// Evaluates to a Result's value, or returns its error from the calling function.
#define TRY(...)                              \
  ({                                          \
    auto tried_ = (__VA_ARGS__);              \
    if (!tried_) [[unlikely]]                 \
      return std::move(tried_.error());       \
    ::orderbase::value_of(std::move(tried_)); \
  })
