orderbase_library(api
  SOURCES accounts.cpp boards.cpp changes.cpp counters.cpp cursor.cpp imports.cpp meta.cpp
          operations.cpp order_reads.cpp order_writes.cpp query.cpp replies.cpp routes.cpp
          server.cpp worker_pool.cpp
  PUBLIC orderbase_counters orderbase_store
  PRIVATE orderbase_http orderbase_import_jobs Boost::headers)
