orderbase_library(counters
  SOURCES counters.cpp coverage.cpp records.cpp requests.cpp steps.cpp tiers.cpp writes.cpp
  PUBLIC orderbase_base
  PRIVATE orderbase_json Boost::headers)
