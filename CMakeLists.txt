cmake_minimum_required(VERSION 3.25)
project(orderbase VERSION 0.1.0 LANGUAGES CXX)

option(ORDERBASE_TESTS "Build the tests" ON)
option(ORDERBASE_BENCH "Build the benchmark, which needs libpq and MariaDB Connector/C" OFF)
set(ORDERBASE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

# Lowest layer first. A folder includes only from those before it.
foreach(folder base json kv http orders store store/embedded client generator importer api cli)
  add_subdirectory(src/${folder})
endforeach()

if(ORDERBASE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(ORDERBASE_BENCH)
  add_subdirectory(bench)
endif()
