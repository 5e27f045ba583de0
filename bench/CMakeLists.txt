pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)

add_executable(orderbase-bench)
orderbase_sources(orderbase-bench PARTS system data measure backends workloads scale replicas)
add_dependencies(orderbase-bench orderbase)
target_include_directories(orderbase-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(orderbase-bench PRIVATE
  orderbase_client orderbase_generator orderbase_http orderbase_kafka orderbase_mongodb
  orderbase_mysql orderbase_replication
  CLI11::CLI11 fmt::fmt PkgConfig::libpq PkgConfig::mariadb mongo::mongoc_static)

target_compile_definitions(orderbase-bench PRIVATE
  ORDERBASE_BENCH_SQL="${CMAKE_CURRENT_SOURCE_DIR}/sql"
  ORDERBASE_PROGRAM="${PROJECT_BINARY_DIR}/orderbase"
  ORDERBASE_VERSION="${PROJECT_VERSION}"
  KAFKA_BROKER="${PROJECT_SOURCE_DIR}/scripts/kafka/broker.sh"
  MONGODB_CLUSTER="${PROJECT_SOURCE_DIR}/scripts/mongodb/mongodb_cluster.py"
  REDIS_SERVER="${REDIS_FOLDER}/redis-server")
