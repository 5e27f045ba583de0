#pragma once

#include <cstddef>

#include <boost/pfr/tuple_size.hpp>

namespace orderbase {

// Code that must handle every field of an order asserts how many there are, so that the compiler
// leads whoever adds one to each place that would otherwise lose it.
template <typename Struct>
inline constexpr std::size_t kFieldsOf = boost::pfr::tuple_size_v<Struct>;

}  // namespace orderbase
