orderbase_library(orders
  SOURCES command_json.cpp decide.cpp fingerprint.cpp items.cpp lifecycle.cpp order_json.cpp
          revision.cpp validate.cpp
  PUBLIC orderbase_base orderbase_json)
