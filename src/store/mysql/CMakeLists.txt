orderbase_library(mysql
  PUBLIC orderbase_sharded
  PRIVATE orderbase_net Boost::url PkgConfig::mariadb)
