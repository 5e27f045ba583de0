orderbase_library(mysql
  PUBLIC orderbase_database_log orderbase_sharded
  PRIVATE orderbase_net Boost::url PkgConfig::mariadb)
