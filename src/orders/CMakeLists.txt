orderbase_library(orders
  PUBLIC orderbase_base orderbase_json)
