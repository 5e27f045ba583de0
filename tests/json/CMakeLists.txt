orderbase_test(json
  SOURCES document_test.cpp objects_test.cpp
  LIBRARIES orderbase_json)
