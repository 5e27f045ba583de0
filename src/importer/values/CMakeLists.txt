orderbase_library(import_values
  SOURCES cells.cpp currencies.cpp numbers.cpp statuses.cpp times.cpp zones.cpp
  PUBLIC orderbase_base
  PRIVATE PkgConfig::icu)
