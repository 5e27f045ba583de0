orderbase_library(mongodb
  SOURCES bson.cpp chunk_map.cpp cluster.cpp connection.cpp documents.cpp enrolment.cpp
          location.cpp mongodb_engine.cpp reading.cpp writers.cpp writing.cpp zones.cpp
  PUBLIC orderbase_sharded
  PRIVATE orderbase_http mongo::mongoc_static)
