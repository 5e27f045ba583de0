orderbase_test(base
  SOURCES decimal_properties_test.cpp decimal_test.cpp text_test.cpp time_test.cpp
  LIBRARIES orderbase_base Boost::headers rapidcheck)
