add_library(store_harness STATIC
  harness/describe.cpp harness/driver.cpp harness/stores.cpp
  model/answers.cpp model/audit.cpp model/commands.cpp model/model.cpp model/rules.cpp
  model/versions.cpp model/workload.cpp)
target_include_directories(store_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(store_harness
  PUBLIC orderbase_embedded orderbase_store orderbase_json GTest::gtest)

add_library(fragile_disk STATIC embedded/fragile_disk.cpp embedded/table_damage.cpp)
target_link_libraries(fragile_disk PUBLIC store_harness orderbase_kv rocksdb)

orderbase_test(store_contract
  SOURCES contract/accounts_test.cpp contract/batches_test.cpp contract/concurrency_test.cpp
          contract/creates_test.cpp contract/erasing_test.cpp contract/feed_test.cpp
          contract/lists_test.cpp contract/meta_test.cpp contract/mirroring_test.cpp
          contract/reopening_test.cpp contract/restoring_test.cpp contract/updates_test.cpp
          contract/ref_search_test.cpp contract/batch_refs_test.cpp contract/expiry_test.cpp
          contract/holds_test.cpp contract/legs_test.cpp contract/money_races_test.cpp
          contract/policy_test.cpp contract/tags_test.cpp
  LIBRARIES store_harness)

orderbase_test(store_shared
  SOURCES feed_consumer_test.cpp lease_test.cpp
  LIBRARIES store_harness)

orderbase_test(store_model
  SOURCES model/coverage.cpp model/model_test.cpp
  LIBRARIES store_harness)

orderbase_test(store_embedded
  SOURCES embedded/backup_test.cpp embedded/capacity_test.cpp
          embedded/damage_test.cpp embedded/damaged_files_test.cpp embedded/erasures_test.cpp
          embedded/opening_test.cpp embedded/power_cut_test.cpp embedded/sync_test.cpp
          embedded/guards_test.cpp embedded/money_damage_test.cpp embedded/receipts_test.cpp
  LIBRARIES fragile_disk orderbase_kv orderbase_embedded_counters)

orderbase_test(store_replay
  SOURCES embedded/replay_test.cpp
  LIBRARIES store_harness memory_log orderbase_kv)

orderbase_test(store_replica
  SOURCES embedded/replica_test.cpp
  LIBRARIES fragile_disk memory_log orderbase_cluster orderbase_embedded_counters)

if(ORDERBASE_MYSQL AND ORDERBASE_MONGODB AND ORDERBASE_REDIS)
  target_sources(store_harness PRIVATE harness/sharded_stores.cpp)
  target_link_libraries(store_harness PUBLIC orderbase_mongodb orderbase_mysql)
  target_compile_definitions(store_harness PRIVATE WITH_SHARDED_STORES)
  orderbase_test(store_sharded ONLY_ON_DATABASES
    SOURCES sharded/cache_test.cpp sharded/engine_test.cpp sharded/location_test.cpp
            sharded/recent_orders_test.cpp sharded/relay_test.cpp sharded/repair_test.cpp
            sharded/retention_test.cpp sharded/batch_claims_test.cpp sharded/money_test.cpp
            sharded/shared_policy_test.cpp
    LIBRARIES store_harness)
  target_compile_options(store_sharded_test PRIVATE -Og)

  # Each starts servers of its own.
  function(test_on engine name program filter)
    add_test(NAME ${engine}.${name}
      COMMAND /usr/bin/python3 -B ${PROJECT_SOURCE_DIR}/tests/e2e/${engine}_servers.py
              $<TARGET_FILE:${program}_test> --gtest_brief=1 --gtest_filter=${filter})
    set_tests_properties(${engine}.${name} PROPERTIES
      ENVIRONMENT ORDERBASE_REDIS_FOLDER=${REDIS_FOLDER} COST 100
      FAIL_REGULAR_EXPRESSION "] 0 tests from")
  endfunction()
  foreach(engine mysql mongodb)
    test_on(${engine} contract store_contract "*/${engine}-*Concurrent*")
    test_on(${engine} contract_tiny store_contract "*/${engine}_tiny*-*Concurrent*")
    test_on(${engine} contract.Concurrent store_contract "*Concurrent*")
    test_on(${engine} model store_model "*")
    test_on(${engine} sharded store_sharded "-*Concurrent*")
    test_on(${engine} sharded.Concurrent store_sharded "*Concurrent*")
  endforeach()
  set_tests_properties(mongodb.contract_tiny mongodb.contract.Concurrent mongodb.sharded
    PROPERTIES LABELS long)
  test_on(mongodb engine store_sharded "Engines.*")
endif()

# The linker gives the store these programs' copies of standard templates, so at -O0 it would crawl.
foreach(target fragile_disk store_harness store_contract_test store_model_test store_embedded_test
               store_replay_test store_replica_test store_shared_test)
  target_compile_options(${target} PRIVATE -Og)
endforeach()
