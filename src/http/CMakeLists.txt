orderbase_library(http
  SOURCES address.cpp client.cpp connection.cpp connection_answer.cpp event_loop.cpp exchange.cpp
          request_id.cpp server.cpp target.cpp tls.cpp wire.cpp
  PUBLIC orderbase_base Threads::Threads
  PRIVATE Boost::headers Boost::url OpenSSL::SSL)

set_source_files_properties(wire.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
