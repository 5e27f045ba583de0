#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <mongoc/mongoc.h>

#include "connection.h"
#include "orders.h"
#include "store/mongodb/bson.h"

namespace orderbase::bench {

// An application that keeps orders, a ledger and balances in MongoDB by itself. Each is sharded by
// the slot of its party, which an order's id also holds. For one thread; all of it throws.
class MongodbShop {
 public:
  explicit MongodbShop(const std::string& url);

  std::string version();
  void create_collections();
  // The quickest way in: large insertions outside a transaction, and then the indexes.
  std::vector<OrderId> load(const Orders& orders, std::uint64_t count);

  // Takes what sql_request() makes, with a batch's cells one after another.
  Answer answer(const Request& request);

 private:
  struct Writes;

  Answer create(std::span<const std::string> cells);
  Answer find_orders(const mongodb::Bson& filter, std::uint64_t limit);
  void send_rows(Writes& writes);
  void send_balances(const Writes& writes);
  mongodb::Bson run(const mongodb::Bson& command, const char* database = "shop");

  std::unique_ptr<mongoc_client_t, decltype(&mongoc_client_destroy)> client_;
  std::unique_ptr<mongoc_client_session_t, decltype(&mongoc_client_session_destroy)> session_;
};

}  // namespace orderbase::bench
