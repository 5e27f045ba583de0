orderbase_library(mongodb
  PUBLIC orderbase_database_log orderbase_sharded
  PRIVATE orderbase_net mongo::mongoc_static)
