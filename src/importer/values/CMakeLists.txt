orderbase_library(import_values
  SOURCES cells.cpp currencies.cpp numbers.cpp statuses.cpp times.cpp
  PUBLIC orderbase_base)
