orderbase_library(redis
  PUBLIC orderbase_net
  PRIVATE Boost::url PkgConfig::hiredis)
