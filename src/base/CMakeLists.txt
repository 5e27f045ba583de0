orderbase_library(base
  PUBLIC tl::expected fmt::fmt Threads::Threads
  PRIVATE Boost::headers Boost::json spdlog::spdlog PkgConfig::xxhash ${CCTZ_LIBRARY})

# GCC 12 sees an overflow in Boost.Multiprecision's small buffer, on a path that cannot be taken.
set_source_files_properties(decimal.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-stringop-overread>")
