orderbase_library(json
  PUBLIC orderbase_base
  PRIVATE Boost::json)
