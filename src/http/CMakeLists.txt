orderbase_library(http
  PUBLIC orderbase_net Threads::Threads
  PRIVATE Boost::headers PkgConfig::curl)

set_source_files_properties(wire.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
