orderbase_library(api
  SOURCES accounts.cpp changes.cpp cursor.cpp imports.cpp meta.cpp operations.cpp
          order_reads.cpp order_writes.cpp query.cpp replies.cpp routes.cpp
          server.cpp worker_pool.cpp
  PUBLIC orderbase_store
  PRIVATE orderbase_http orderbase_import_jobs)
