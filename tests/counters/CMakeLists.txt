add_library(counter_harness STATIC harness/fixture.cpp harness/embedded_storage.cpp)
target_include_directories(counter_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(counter_harness PUBLIC orderbase_embedded_counters orderbase_kv GTest::gtest)
if(ORDERBASE_REDIS)
  target_sources(counter_harness PRIVATE harness/redis_storage.cpp)
  target_link_libraries(counter_harness PRIVATE orderbase_redis_counters)
  target_compile_definitions(counter_harness PRIVATE ORDERBASE_REDIS
    REDIS_FOLDER="${REDIS_FOLDER}" REDIS_STARTER="${PROJECT_SOURCE_DIR}/tests/e2e/redis_servers.py")
endif()

# A cluster takes seconds to start, so these tests share their servers.
orderbase_test(counter_contract IN_ONE_PROCESS
  SOURCES boards_test.cpp counts_test.cpp model_test.cpp retention_test.cpp
  LIBRARIES counter_harness)

orderbase_test(counters
  SOURCES embedded_test.cpp requests_test.cpp
  LIBRARIES counter_harness fragile_disk)

foreach(target counter_harness counter_contract_test counters_test)
  target_compile_options(${target} PRIVATE -Og)
endforeach()
