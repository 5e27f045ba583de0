orderbase_library(api
  PARTS access request observability context handlers
  PUBLIC orderbase_backoffice orderbase_counters orderbase_store
  PRIVATE orderbase_client orderbase_cluster orderbase_console_files orderbase_http
          orderbase_importer Boost::headers OpenSSL::Crypto PkgConfig::prometheus)

find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
set(console ${PROJECT_SOURCE_DIR}/console)
set(openapi ${CMAKE_CURRENT_SOURCE_DIR}/openapi_base.json)
set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedConsole.cmake)
file(GLOB_RECURSE names RELATIVE ${console} CONFIGURE_DEPENDS
     ${console}/*.html ${console}/*.js ${console}/*.css ${console}/*.svg)
list(TRANSFORM names PREPEND ${console}/ OUTPUT_VARIABLE paths)
add_custom_command(OUTPUT console_files.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=console_files.cpp -DFOLDER=${console} "-DFILES=${names}"
          -DCHART_JS=${CHART_JS} -DOPENAPI=${openapi} -P ${script}
  DEPENDS ${paths} ${CHART_JS} ${openapi} ${script}
  VERBATIM)
orderbase_library(console_files SOURCES ${CMAKE_CURRENT_BINARY_DIR}/console_files.cpp)
# It is only data, which the linter need not read.
set_target_properties(orderbase_console_files PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
