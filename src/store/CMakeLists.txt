orderbase_library(store
  PUBLIC orderbase_orders Threads::Threads)
