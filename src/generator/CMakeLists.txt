orderbase_library(generator SOURCES generator.cpp PUBLIC orderbase_orders)
