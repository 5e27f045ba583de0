orderbase_library(base
  SOURCES bytes.cpp decimal.cpp error.cpp folder_lock.cpp log.cpp output_file.cpp parallel.cpp
          process_name.cpp random.cpp text.cpp thread_pool.cpp time.cpp
  PUBLIC tl::expected fmt::fmt Threads::Threads
  PRIVATE Boost::headers Boost::json spdlog::spdlog PkgConfig::xxhash ${CCTZ_LIBRARY})

# GCC 12 sees an overflow in Boost.Multiprecision's small buffer, on a path that cannot be taken.
set_source_files_properties(decimal.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds;-Wno-stringop-overread>")
