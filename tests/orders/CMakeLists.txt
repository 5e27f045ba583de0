orderbase_test(orders
  SOURCES command_json_test.cpp lifecycle_test.cpp money_test.cpp order_json_test.cpp
          policy_test.cpp
  LIBRARIES orderbase_orders)
