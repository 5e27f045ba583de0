orderbase_library(kafka
  PUBLIC orderbase_store
  PRIVATE PkgConfig::rdkafka)
