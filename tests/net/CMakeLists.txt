orderbase_test(net
  SOURCES url_test.cpp
  LIBRARIES orderbase_net)
