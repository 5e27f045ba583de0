orderbase_test(redis
  SOURCES location_test.cpp
  LIBRARIES orderbase_redis)
