orderbase_library(base
  SOURCES bytes.cpp decimal.cpp error.cpp log.cpp text.cpp time.cpp
  PUBLIC tl::expected fmt::fmt
  PRIVATE Boost::headers spdlog::spdlog PkgConfig::xxhash ${CCTZ_LIBRARY})
