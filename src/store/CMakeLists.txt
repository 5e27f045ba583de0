orderbase_library(store
  SOURCES backup_source.cpp feed_cursor.cpp last_verify.cpp meta.cpp meta_json.cpp placement.cpp
          ref_search.cpp refusals.cpp report_json.cpp store.cpp stored_settings.cpp
          verify_schedule.cpp
  PUBLIC orderbase_orders Threads::Threads)
