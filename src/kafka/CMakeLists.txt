orderbase_library(kafka
  SOURCES consumer.cpp handle.cpp intake.cpp lease.cpp producer.cpp publisher.cpp
  PUBLIC orderbase_store
  PRIVATE PkgConfig::rdkafka)
