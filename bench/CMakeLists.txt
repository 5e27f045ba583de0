pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)

add_executable(orderbase-bench
  columns.cpp driver.cpp host.cpp import_workloads.cpp kafka_workloads.cpp lag.cpp main.cpp
  measurement.cpp model.cpp
  office_searches.cpp office_workloads.cpp order_files.cpp process.cpp read_workloads.cpp
  referee.cpp report.cpp series.cpp socket.cpp tournament.cpp traffic.cpp workloads.cpp
  write_workloads.cpp
  contenders/bare_connection.cpp contenders/http_connection.cpp contenders/http_messages.cpp
  contenders/mariadb.cpp contenders/mariadb_connection.cpp contenders/mariadb_server.cpp
  contenders/mongodb.cpp contenders/mongodb_cluster.cpp contenders/mongodb_shop.cpp
  contenders/orderbase.cpp contenders/orderbase_server.cpp contenders/postgres.cpp contenders/sql.cpp
  counting/counting_workloads.cpp counting/orderbase.cpp counting/redis.cpp
  scale/market.cpp scale/scale.cpp scale/scale_reads.cpp)
add_dependencies(orderbase-bench orderbase)
target_include_directories(orderbase-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(orderbase-bench PRIVATE
  orderbase_client orderbase_generator orderbase_http orderbase_kafka orderbase_mongodb
  CLI11::CLI11 fmt::fmt PkgConfig::libpq PkgConfig::mariadb mongo::mongoc_static)

target_compile_definitions(orderbase-bench PRIVATE
  ORDERBASE_BENCH_SQL="${CMAKE_CURRENT_SOURCE_DIR}/sql"
  ORDERBASE_PROGRAM="${PROJECT_BINARY_DIR}/orderbase"
  ORDERBASE_VERSION="${PROJECT_VERSION}"
  KAFKA_BROKER="${PROJECT_SOURCE_DIR}/scripts/kafka/broker.sh"
  MONGODB_CLUSTER="${PROJECT_SOURCE_DIR}/scripts/mongodb/mongodb_cluster.py"
  REDIS_SERVER="${REDIS_FOLDER}/redis-server")
