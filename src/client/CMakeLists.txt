orderbase_library(client
  SOURCES client.cpp messages.cpp
  PUBLIC orderbase_http orderbase_store)
