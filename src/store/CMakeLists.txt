orderbase_library(store
  SOURCES report_json.cpp store.cpp
  PUBLIC orderbase_orders Threads::Threads)
