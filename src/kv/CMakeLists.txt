orderbase_library(kv
  PUBLIC orderbase_base
  PRIVATE rocksdb)
