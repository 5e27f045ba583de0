orderbase_test(http
  SOURCES client_test.cpp exchange_test.cpp fixture.cpp limits_test.cpp protocol_test.cpp
  LIBRARIES orderbase_http)

orderbase_test(remote_store
  SOURCES remote_store_test.cpp server_list_test.cpp
  LIBRARIES orderbase_api orderbase_client orderbase_embedded orderbase_embedded_counters)
