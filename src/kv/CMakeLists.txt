orderbase_library(kv
  SOURCES access.cpp database.cpp folder_lock.cpp sums.cpp tuning.cpp
  PUBLIC orderbase_base
  PRIVATE rocksdb)
