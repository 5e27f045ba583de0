orderbase_library(counters
  PUBLIC orderbase_base
  PRIVATE orderbase_json Boost::headers)
