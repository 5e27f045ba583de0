orderbase_test(backoffice
  SOURCES copy_test.cpp erasing_test.cpp model_test.cpp money_test.cpp office.cpp plain_answers.cpp
          sqlite_test.cpp values_test.cpp
  LIBRARIES orderbase_backoffice store_harness PkgConfig::sqlite ${CCTZ_LIBRARY})
target_compile_options(backoffice_test PRIVATE -Og)
