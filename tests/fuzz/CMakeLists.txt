# Defined in any build with tests, so that the linter reads it.
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL
  blocks.cpp cursors.cpp decimals.cpp fuzz.cpp mapping.cpp orders.cpp times.cpp)
target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz_targets PUBLIC orderbase_embedded orderbase_importer orderbase_kv)
# Only the product's coverage should guide the search, and the checks need not be quick.
target_compile_options(fuzz_targets PRIVATE -O0 $<$<BOOL:${ORDERBASE_FUZZ}>:-fno-sanitize=fuzzer-no-link>)

if(ORDERBASE_FUZZ)
  # The rest of these files' libraries would double the build.
  set(parsers api/request/cursor.cpp backoffice/amount_key.cpp backoffice/row.cpp
              counters/embedded/journal.cpp counters/records.cpp)
  list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_executable(orderbase-fuzz ${parsers})
  set_target_properties(orderbase-fuzz PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(orderbase-fuzz PRIVATE fuzz_targets)
  target_link_options(orderbase-fuzz PRIVATE -fsanitize=fuzzer)
endif()
