orderbase_library(orders
  SOURCES command_json.cpp decide.cpp erase.cpp export_json.cpp field_readers.cpp fingerprint.cpp
          items.cpp lifecycle.cpp order_json.cpp restore.cpp revision.cpp validate.cpp
  PUBLIC orderbase_base orderbase_json)
