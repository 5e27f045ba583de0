orderbase_library(import_values
  SOURCES cells.cpp currencies.cpp meanings.cpp numbers.cpp statuses.cpp times.cpp zones.cpp
  PUBLIC orderbase_orders
  PRIVATE PkgConfig::icu)
