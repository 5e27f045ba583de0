orderbase_library(kafka
  SOURCES consumer.cpp first_offsets.cpp handle.cpp intake.cpp lease.cpp messages.cpp
          partition_checks.cpp producer.cpp progress.cpp published.cpp publisher.cpp
          steps.cpp topic.cpp
  PUBLIC orderbase_store
  PRIVATE PkgConfig::rdkafka)
