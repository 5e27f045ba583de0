orderbase_library(sharded
  PARTS engine cache tables summary derived_rows.h read relay write verify
  PUBLIC orderbase_store)

if(ORDERBASE_REDIS)
  target_link_libraries(orderbase_sharded PUBLIC orderbase_redis)
else()
  # This property keeps a source from being compiled.
  set_source_files_properties(cache/redis_cache.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
