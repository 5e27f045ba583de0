orderbase_library(redis
  SOURCES client.cpp connection.cpp inspection.cpp location.cpp nodes.cpp topology.cpp
  PUBLIC orderbase_http
  PRIVATE Boost::url PkgConfig::hiredis)
