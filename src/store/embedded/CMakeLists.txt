orderbase_library(embedded
  SOURCES backup/restore.cpp backup/shelf.cpp backup/take.cpp
          checkpoints.cpp committer.cpp embedded_store.cpp entries.cpp epochs.cpp erasures.cpp
          feed.cpp folder.cpp identity.cpp index.cpp kind.cpp ledger.cpp lists.cpp log.cpp
          meta_table.cpp other_buyers.cpp page_cache.cpp phrasebook.cpp prepared_batch.cpp rebuild.cpp record.cpp
          ref_filter.cpp shredder.cpp spare_index.cpp subtrees.cpp summary.cpp sync_thread.cpp
          tables.cpp tail.cpp tree_check.cpp tree_node.cpp tree_reader.cpp tree_writer.cpp
          verify.cpp view.cpp vocabulary.cpp writer_thread.cpp
  PUBLIC orderbase_store
  PRIVATE orderbase_kv Boost::headers)
