orderbase_library(json
  SOURCES document.cpp fields.cpp members.cpp objects.cpp writer.cpp
  PUBLIC orderbase_base
  PRIVATE Boost::json)
