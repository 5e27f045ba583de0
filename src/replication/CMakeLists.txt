orderbase_library(replication
  PUBLIC orderbase_base)
