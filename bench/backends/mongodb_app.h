#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <mongoc/mongoc.h>

#include "data/orders.h"
#include "measure/connection.h"
#include "store/mongodb/bson.h"

namespace orderbase::bench {

// The MongoDB peer: an application that keeps orders, a ledger and balances in MongoDB directly.
// Each is sharded by its party's slot, which is also part of an order's id. It is for one thread,
// and throws on errors.
class MongodbApp {
 public:
  explicit MongodbApp(const std::string& url);

  std::string version();
  void create_collections();
  // Loads in the fastest way: large insertions outside a transaction, and then the indexes.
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
