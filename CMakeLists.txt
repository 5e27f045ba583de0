cmake_minimum_required(VERSION 3.25)
project(orderbase VERSION 0.1.0 LANGUAGES CXX)

option(ORDERBASE_TESTS "Build the tests" ON)
option(ORDERBASE_REDIS "Support --redis, which needs hiredis" ON)
option(ORDERBASE_BENCH "Build the benchmark, which needs libpq and MariaDB Connector/C" OFF)
set(ORDERBASE_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)

# Lowest layer first. A folder includes only from those before it.
set(folders base json kv http redis orders counters counters/embedded counters/redis store
            store/embedded client generator backoffice importer api cli)
if(NOT ORDERBASE_REDIS)
  list(FILTER folders EXCLUDE REGEX redis)
endif()
foreach(folder ${folders})
  add_subdirectory(src/${folder})
endforeach()

if(ORDERBASE_BENCH OR (ORDERBASE_TESTS AND ORDERBASE_REDIS))
  include(cmake/RedisServer.cmake)
endif()
if(ORDERBASE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(ORDERBASE_BENCH)
  add_subdirectory(bench)
endif()
