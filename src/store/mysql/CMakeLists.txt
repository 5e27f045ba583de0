orderbase_library(mysql
  SOURCES catalog.cpp connection.cpp copier.cpp database.cpp enrolment.cpp location.cpp move.cpp
          mysql_engine.cpp parameters.cpp schemas.cpp script.cpp sessions.cpp shard_map.cpp
  PUBLIC orderbase_sharded
  PRIVATE orderbase_http Boost::url PkgConfig::mariadb)
