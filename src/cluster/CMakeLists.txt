orderbase_library(cluster
  PUBLIC orderbase_replication orderbase_client
  PRIVATE orderbase_embedded orderbase_kv)
