orderbase_library(embedded
  PARTS keys.h options.h log table tree index folder replica read write backup maintenance
  PUBLIC orderbase_store orderbase_replication
  PRIVATE orderbase_kv Boost::headers)
