include(GNUInstallDirs)

add_executable(orderbase)
orderbase_sources(orderbase PARTS output config wiring commands command_line.h reference)
target_link_libraries(orderbase PRIVATE
  orderbase_api orderbase_client orderbase_cluster orderbase_embedded orderbase_embedded_counters
  orderbase_generator orderbase_http orderbase_importer orderbase_sharded Boost::headers CLI11::CLI11
  tomlplusplus::tomlplusplus PkgConfig::archive)

if(ORDERBASE_REDIS)
  target_link_libraries(orderbase PRIVATE orderbase_redis_counters)
  target_compile_definitions(orderbase PRIVATE ORDERBASE_REDIS)
endif()
if(ORDERBASE_MYSQL)
  target_link_libraries(orderbase PRIVATE orderbase_mysql)
  target_compile_definitions(orderbase PRIVATE ORDERBASE_MYSQL)
endif()
if(ORDERBASE_MONGODB)
  target_link_libraries(orderbase PRIVATE orderbase_mongodb)
  target_compile_definitions(orderbase PRIVATE ORDERBASE_MONGODB)
endif()
if(ORDERBASE_KAFKA)
  target_link_libraries(orderbase PRIVATE orderbase_kafka)
  target_compile_definitions(orderbase PRIVATE ORDERBASE_KAFKA)
endif()

set_source_files_properties(command_line.cpp wiring/server_process.cpp PROPERTIES
  COMPILE_DEFINITIONS ORDERBASE_VERSION="${PROJECT_VERSION}")

# A sanitizer brings its own allocator.
if(NOT ORDERBASE_SANITIZE)
  target_link_libraries(orderbase PRIVATE PkgConfig::jemalloc)
  target_link_options(orderbase PRIVATE LINKER:--undefined=mallctl
                                        LINKER:--export-dynamic-symbol=malloc_conf)
endif()

install(TARGETS orderbase)
