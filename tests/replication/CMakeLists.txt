add_library(memory_log STATIC memory_log.cpp)
target_include_directories(memory_log PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(memory_log PUBLIC orderbase_replication)

orderbase_test(simulation
  SOURCES simulation/checker.cpp simulation/cluster.cpp simulation/faults.cpp
          simulation/log_link.cpp simulation/process.cpp simulation/random_run.cpp
          simulation/scheduler.cpp scenarios_test.cpp simulation_test.cpp
  LIBRARIES memory_log)
target_compile_options(simulation_test PRIVATE -O2)

add_test(NAME simulation.long COMMAND simulation_test --gtest_filter=*UnderRandomFaults)
set_tests_properties(simulation.long PROPERTIES
  ENVIRONMENT ORDERBASE_TEST_SEEDS=10000 LABELS long COST 100)

if(ORDERBASE_MYSQL AND ORDERBASE_MONGODB)
  orderbase_test(shared_log
    SOURCES database_log_test.cpp log_fixture.cpp shared_log_test.cpp
    LIBRARIES memory_log orderbase_mongodb orderbase_mysql mongo::mongoc_static)
  foreach(engine mysql mongodb)
    add_test(NAME ${engine}.shared_log.Concurrent
      COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/log_servers.py ${engine}
              $<TARGET_FILE:shared_log_test> --gtest_brief=1 --gtest_filter=*/${engine}*)
    set_tests_properties(${engine}.shared_log.Concurrent PROPERTIES
      COST 100 FAIL_REGULAR_EXPRESSION "] 0 tests from")
  endforeach()
endif()
