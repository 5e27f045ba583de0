orderbase_library(import_jobs
  SOURCES job.cpp job_book.cpp job_json.cpp leases.cpp
  PUBLIC orderbase_store)
