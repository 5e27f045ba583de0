orderbase_library(store
  SOURCES store.cpp
  PUBLIC orderbase_orders Threads::Threads)
