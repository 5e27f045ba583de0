orderbase_library(sharded
  SOURCES book.cpp cached_reads.cpp checkpoint.cpp courier.cpp derived.cpp engine.cpp failure.cpp feed.cpp
          fetch.cpp group_commit.cpp heads.cpp inspection.cpp journal.cpp ledger.cpp
          lost_order_inspection.cpp meta_table.cpp order_inspection.cpp other_buyers.cpp outbox.cpp party_lists.cpp
          portion.cpp ref_lists.cpp relay.cpp relay_marks.cpp repair_notice.cpp retention.cpp
          rows.cpp sharded_store.cpp shelf.cpp
          stray_inspection.cpp summaries.cpp summary_inspection.cpp summary_writer.cpp tables.cpp
          verify.cpp workspace.cpp writer.cpp
  PUBLIC orderbase_store)

if(ORDERBASE_REDIS)
  orderbase_library(redis_cache SOURCES redis_cache.cpp PUBLIC orderbase_sharded orderbase_redis)
endif()
