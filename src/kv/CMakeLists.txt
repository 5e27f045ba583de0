orderbase_library(kv
  SOURCES access.cpp database.cpp disk.cpp opening.cpp recovery.cpp status.cpp sums.cpp tuning.cpp
  PUBLIC orderbase_base
  PRIVATE rocksdb)
