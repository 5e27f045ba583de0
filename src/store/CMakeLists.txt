orderbase_library(store
  SOURCES last_verify.cpp meta.cpp meta_json.cpp report_json.cpp store.cpp
  PUBLIC orderbase_orders Threads::Threads)
