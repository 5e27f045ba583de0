orderbase_library(client
  PUBLIC orderbase_http orderbase_store)
