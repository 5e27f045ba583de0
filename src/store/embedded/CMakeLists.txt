orderbase_library(embedded
  PARTS keys.h options.h log table tree index folder read write backup maintenance
  PUBLIC orderbase_store
  PRIVATE orderbase_kv Boost::headers)
