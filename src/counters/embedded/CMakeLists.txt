orderbase_library(embedded_counters
  PUBLIC orderbase_counters
  PRIVATE orderbase_kv)
