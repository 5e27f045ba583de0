#include "backends/mongodb_app.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <stdexcept>
#include <thread>

#include "base/identity.h"
#include "data/columns.h"

namespace orderbase::bench {
namespace {

using mongodb::Bson;
using mongodb::BsonArray;
using mongodb::Value;

enum Cell : std::uint8_t { kBuyer = 1, kSeller, kSymbol = 4, kSettled = 7 };

struct Conflict : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::atomic<std::uint64_t> last_sequence;

Value decimal_of(const std::string& text) {
  bson_value_t value{.value_type = BSON_TYPE_DECIMAL128};
  if (!bson_decimal128_from_string(text.c_str(), &value.value.v_decimal128))
    throw std::runtime_error(text + " is no Decimal128");
  return Value(value);
}

std::string text_of(const Value& value) {
  if (value.is_text()) return std::string(value.text());
  if (value.is_number()) return std::to_string(value.number());
  std::array<char, BSON_DECIMAL128_STRING> text{};
  bson_decimal128_to_string(&value.raw().value.v_decimal128, text.data());
  return text.data();
}

Bson balance_key(const std::string& party, const std::string& symbol) {
  return {"slot", slot_of(party), "_id", party + '\t' + symbol};
}

Bson list_of(const Request& request) {
  const std::string& party = request.parts.at(0);
  if (request.kind.starts_with("buyer")) return {"slot", slot_of(party), "buyer", party};
  return {"seller", party};
}

Bson index_on(std::string_view name, const Bson& key, bool is_unique = false) {
  return {"name", name, "key", key, "unique", is_unique};
}

void check(bool has_worked, bson_t& reply, const bson_error_t& error) {
  const bool is_transient = mongoc_error_has_label(&reply, "TransientTransactionError");
  bson_destroy(&reply);
  if (has_worked) return;
  if (is_transient) throw Conflict(error.message);
  throw std::runtime_error(error.message);
}

}  // namespace

struct MongodbApp::Writes {
  OrderId add(std::span<const std::string> cells) {
    const OrderId id = make_order_id(++last_sequence, cells[kBuyer]);
    Bson order("_id", id, "slot", slot_of(id));
    for (std::size_t i = 0; i < kColumns.size(); ++i) {
      const auto& [name, kind] = kColumns[i];
      if (kind == CellKind::kDecimal) order.add(name, decimal_of(cells[i]));
      if (kind == CellKind::kTime) order.add(name, mongodb::date(std::stoull(cells[i])));
      if (kind == CellKind::kText || kind == CellKind::kJson) order.add(name, cells[i]);
    }
    orders.push(order);
    const Decimal settled = Decimal::parse_sum(cells[kSettled]).value();
    if (settled.is_zero()) return id;
    for (const auto& [party, other, amount] :
         {std::tuple(cells[kBuyer], cells[kSeller], -settled),
          std::tuple(cells[kSeller], cells[kBuyer], settled)}) {
      ledger.push(Bson("slot", slot_of(party), "party", party, "at", order["created_at"],
                       "order_id", id, "counterparty", other, "symbol", cells[kSymbol], "amount",
                       decimal_of(amount.to_string())));
      balances[{party, cells[kSymbol]}] += amount;
    }
    return id;
  }

  BsonArray orders;
  BsonArray ledger;
  std::map<std::pair<std::string, std::string>, Decimal> balances;
};

MongodbApp::MongodbApp(const std::string& url)
    : client_(mongoc_client_new((url + "?w=majority&journal=true").c_str()), mongoc_client_destroy),
      session_(nullptr, mongoc_client_session_destroy) {
  bson_error_t error;
  session_.reset(mongoc_client_start_session(client_.get(), nullptr, &error));
  if (!session_) throw std::runtime_error(error.message);
}

std::string MongodbApp::version() {
  return text_of(run(Bson("buildInfo", 1))["version"]);
}

// The three collections are split alike, so that half of the transactions need only one shard.
void MongodbApp::create_collections() {
  for (const char* name : {"shop.orders", "shop.ledger", "shop.balances"}) {
    run(Bson("shardCollection", name, "key", Bson("slot", 1)), "admin");
    run(Bson("moveRange", name, "min", Bson("slot", mongodb::lowest_key()), "max",
             Bson("slot", kSlots / 2), "toShard", "shard0"),
        "admin");
    run(Bson("moveRange", name, "min", Bson("slot", kSlots / 2), "max",
             Bson("slot", mongodb::highest_key()), "toShard", "shard1"),
        "admin");
  }
}

std::vector<OrderId> MongodbApp::load(const Orders& orders, std::uint64_t count) {
  constexpr std::uint64_t kOrdersAtOnce = 5'000;
  std::vector<OrderId> ids;
  Writes writes;
  while (ids.size() < count) {
    ids.push_back(writes.add(cells_of(orders.at(ids.size()))));
    if (ids.size() % kOrdersAtOnce == 0 || ids.size() == count) send_rows(writes);
  }
  mongodb::Parts balances([this](const BsonArray& part) {
    run(Bson("insert", "balances", "documents", part, "ordered", false));
  });
  for (const auto& [account, sum] : writes.balances)
    balances.push(
        balance_key(account.first, account.second).add("balance", decimal_of(sum.to_string())));
  balances.finish();
  run(Bson("createIndexes", "orders", "indexes",
           BsonArray::of(
               index_on("by_ref", Bson("slot", 1, "buyer", 1, "seller", 1, "ref", 1), true),
               index_on("by_buyer", Bson("slot", 1, "buyer", 1, "created_at", 1, "_id", 1)),
               index_on("by_seller", Bson("seller", 1, "created_at", 1, "_id", 1, "slot", 1)))));
  run(Bson("createIndexes", "ledger", "indexes",
           BsonArray::of(index_on("by_party", Bson("slot", 1, "party", 1, "at", 1)))));
  // These two begin with the shard key, which then needs no index of its own.
  for (const char* name : {"orders", "ledger"}) run(Bson("dropIndexes", name, "index", "slot_1"));
  return ids;
}

Answer MongodbApp::answer(const Request& request) {
  const std::string& kind = request.kind;
  if (kind == "create" || kind == "create_batch") return create(request.parts);
  if (kind == "get") {
    const OrderId id = std::stoull(request.parts.at(0));
    return find_orders(Bson("slot", slot_of(id), "_id", id), 1);
  }
  if (kind == "buyer_page" || kind == "seller_page")
    return find_orders(list_of(request), kPageSize);
  if (kind == "seller_total") {
    const Bson reply = run(Bson("count", "orders", "query", list_of(request)));
    return {{text_of(reply["n"])}};
  }
  if (kind != "balance") throw std::runtime_error("this peer does not answer " + kind);
  const Bson reply = run(Bson("find", "balances", "filter",
                              balance_key(request.parts.at(0), request.parts.at(1)), "limit", 1));
  const Value balance = reply["cursor"]["firstBatch"]["0"]["balance"];
  return {{balance.exists() ? text_of(balance) : "0"}};
}

Answer MongodbApp::create(std::span<const std::string> cells) {
  constexpr std::uint64_t kLongestPauseUs = 200'000;
  for (std::uint64_t pause_us = 1'000;; pause_us = std::min(2 * pause_us, kLongestPauseUs)) {
    Writes writes;
    Answer ids;
    for (std::size_t first = 0; first < cells.size(); first += kColumns.size())
      ids.push_back({std::to_string(writes.add(cells.subspan(first)))});
    try {
      mongoc_client_session_start_transaction(session_.get(), nullptr, nullptr);
      send_rows(writes);
      send_balances(writes);
      bson_t reply;
      bson_error_t error;
      check(mongoc_client_session_commit_transaction(session_.get(), &reply, &error), reply, error);
      return ids;
    } catch (const Conflict&) {
      // Trying again at once would spend the processors on conflicts.
      mongoc_client_session_abort_transaction(session_.get(), nullptr);
      std::this_thread::sleep_for(std::chrono::microseconds(random_number() % pause_us));
    }
  }
}

Answer MongodbApp::find_orders(const Bson& filter, std::uint64_t limit) {
  Bson command("find", "orders", "filter", filter, "limit", limit, "singleBatch", true);
  if (limit > 1) command.add("sort", Bson("created_at", -1, "_id", -1));
  const Bson reply = run(command);
  Answer rows;
  for (const Value& order : reply["cursor"]["firstBatch"].items()) {
    Row& row = rows.emplace_back(Row{text_of(order["_id"])});
    for (const Column& column : kColumns) row.push_back(text_of(order[column.name]));
  }
  return rows;
}

void MongodbApp::send_rows(Writes& writes) {
  for (const auto& [name, rows] :
       {std::pair("orders", &writes.orders), {"ledger", &writes.ledger}}) {
    if (!rows->empty())
      run(Bson("insert", name, "documents", std::exchange(*rows, {}), "ordered", false));
  }
}

// Balances are written last, so that the hot seller's is locked only briefly.
void MongodbApp::send_balances(const Writes& writes) {
  BsonArray updates;
  for (const auto& [account, sum] : writes.balances) {
    updates.push(Bson("q", balance_key(account.first, account.second), "u",
                      Bson("$inc", Bson("balance", decimal_of(sum.to_string()))), "upsert", true));
  }
  if (!updates.empty()) run(Bson("update", "balances", "updates", updates, "ordered", false));
}

Bson MongodbApp::run(const Bson& command, const char* database) {
  Bson options;
  if (mongoc_client_session_in_transaction(session_.get()))
    mongoc_client_session_append(session_.get(), options.raw(), nullptr);
  bson_t reply;
  bson_error_t error;
  const bool has_worked = mongoc_client_command_with_opts(client_.get(), database, command.raw(),
                                                          nullptr, options.raw(), &reply, &error);
  Bson answer(reply);
  check(has_worked, reply, error);
  if (const Value problem = answer["writeErrors"]["0"]; problem.exists())
    throw std::runtime_error(text_of(problem["errmsg"]));
  return answer;
}

}  // namespace orderbase::bench
