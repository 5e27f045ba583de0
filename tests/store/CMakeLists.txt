add_library(store_harness STATIC
  harness/describe.cpp harness/driver.cpp harness/stores.cpp
  model/answers.cpp model/audit.cpp model/model.cpp model/workload.cpp)
target_include_directories(store_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(store_harness
  PUBLIC orderbase_embedded orderbase_store orderbase_json GTest::gtest)

add_library(fragile_disk STATIC embedded/fragile_disk.cpp)
target_link_libraries(fragile_disk PUBLIC store_harness rocksdb)

orderbase_test(store_contract
  SOURCES contract/accounts_test.cpp contract/batches_test.cpp contract/concurrency_test.cpp
          contract/creates_test.cpp contract/feed_test.cpp contract/lists_test.cpp
          contract/meta_test.cpp contract/mirroring_test.cpp contract/reopening_test.cpp
          contract/restoring_test.cpp contract/updates_test.cpp
  LIBRARIES store_harness)

orderbase_test(store_model
  SOURCES model/model_test.cpp
  LIBRARIES store_harness)

orderbase_test(store_embedded
  SOURCES embedded/crowding_test.cpp embedded/damage_test.cpp embedded/opening_test.cpp
          embedded/power_cut_test.cpp embedded/sync_test.cpp
  LIBRARIES fragile_disk orderbase_kv)

# The linker gives the store these programs' copies of standard templates, so at -O0 it would crawl.
foreach(target fragile_disk store_harness store_contract_test store_model_test store_embedded_test)
  target_compile_options(${target} PRIVATE -Og)
endforeach()
