find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# orderbase_test(NAME SOURCES ... LIBRARIES ...) defines the program NAME_test.
function(orderbase_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Optimising test bodies, or at link time, costs more time than it saves.
  target_compile_options(${name}_test PRIVATE -O0 -fno-lto)
  target_link_options(${name}_test PRIVATE -fno-lto)
  target_link_libraries(${name}_test PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

foreach(folder base json http orders store generator importer)
  add_subdirectory(${folder})
endforeach()
