orderbase_library(kv
  SOURCES access.cpp database.cpp sums.cpp tuning.cpp
  PUBLIC orderbase_base
  PRIVATE rocksdb)
