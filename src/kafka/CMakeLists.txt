orderbase_library(kafka
  PUBLIC orderbase_store
  PRIVATE Boost::headers PkgConfig::rdkafka)
