orderbase_library(base
  SOURCES bytes.cpp decimal.cpp error.cpp text.cpp time.cpp
  PUBLIC tl::expected fmt::fmt
  PRIVATE Boost::headers PkgConfig::xxhash ${CCTZ_LIBRARY})
