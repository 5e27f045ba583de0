#include "orders/order_json.h"

#include <gtest/gtest.h>

#include "base/expectations.h"
#include "json/objects.h"
#include "orders/command_json.h"

namespace orderbase {
namespace {

Order plain_order() {
  return {.id = 9'007'199'254'740'993,
          .buyer = "张三",
          .seller = "the \"shop\"",
          .type = "order",
          .symbol = "CNY",
          .amount = decimal("8.80"),
          .history = {{0, "pending", {}}}};
}

std::string json_of(const Order& order) {
  std::string text;
  json::Writer out(text);
  write_order(out, order);
  return text;
}

TEST(OrderJson, ShowsEveryFieldOfAPlainOrder) {
  EXPECT_EQ(json::canonical(json_of(plain_order())), json::canonical(R"({
    "id": "9007199254740993", "ref": null, "buyer": "张三", "seller": "the \"shop\"",
    "type": "order", "symbol": "CNY", "amount": "8.80", "status": "pending", "settled": "0",
    "refunded": "0", "refunds": [], "items": [], "detail": {}, "version": 1,
    "created_at": "1970-01-01T00:00:00.000Z", "updated_at": "1970-01-01T00:00:00.000Z",
    "history": [{"version": 1, "at": "1970-01-01T00:00:00.000Z", "status": "pending",
                 "settled": "0"}]})"));
}

TEST(OrderJson, ShowsItemsRefundsAndHistoryButNoFingerprint) {
  Order order = plain_order();
  order.ref = "A-1";
  order.items.push_back({"T1", "Tea", decimal("2"), decimal("4.40"), R"({"hot":true})"});
  order.items.push_back({.name = ""});
  order.detail = R"({"table":7.0})";
  order.refunded = decimal("0.8");
  order.refunds = {{"back", decimal("0.5"), 1}, {std::nullopt, decimal("0.3"), 1}};
  order.history.push_back({1, "paid", decimal("8.00")});
  order.fingerprint = 5;
  EXPECT_EQ(json::canonical(json_of(order)), json::canonical(R"({
    "id": "9007199254740993", "ref": "A-1", "buyer": "张三", "seller": "the \"shop\"",
    "type": "order", "symbol": "CNY", "amount": "8.80", "status": "paid", "settled": "8.00",
    "refunded": "0.8", "detail": {"table": 7.0}, "version": 2,
    "refunds": [{"ref": "back", "amount": "0.5", "at": "1970-01-01T00:00:00.001Z"},
                {"ref": null, "amount": "0.3", "at": "1970-01-01T00:00:00.001Z"}],
    "items": [{"sku": "T1", "name": "Tea", "quantity": "2", "price": "4.40",
               "detail": {"hot": true}}, {"name": ""}],
    "created_at": "1970-01-01T00:00:00.000Z", "updated_at": "1970-01-01T00:00:00.001Z",
    "history": [
      {"version": 1, "at": "1970-01-01T00:00:00.000Z", "status": "pending", "settled": "0"},
      {"version": 2, "at": "1970-01-01T00:00:00.001Z", "status": "paid", "settled": "8.00"}]})"));
}

TEST(OrderJson, TheSizeBoundHoldsWhenEverythingNeedsEscaping) {
  const std::string quotes(255, '"');
  const Decimal longest = decimal("-" + std::string(38, '9') + "." + std::string(18, '9'));
  for (const int count : {0, 1, 3, 20, 500}) {
    Order order{.id = ~OrderId{0}, .amount = longest, .refunded = longest};
    order.ref = order.buyer = order.seller = order.type = order.symbol = quotes;
    order.history.assign(count + 1, {0, quotes, longest});
    order.refunds.assign(count, {quotes, longest, 0});
    EXPECT_GE(json_size_bound(order), json_of(order).size()) << count;
  }
}

TEST(OrderJson, TheSizeBoundHoldsForItemsThatPackSmall) {
  const Decimal tiny = decimal("-0.000000000000000001");
  const std::string controls(40, '\x01');
  for (const Item& item : {Item{}, Item{"", "", tiny, tiny}, Item{.name = controls}}) {
    Order order = plain_order();
    for (int count = 1; count <= 300; ++count) {
      order.items.push_back(item);
      ASSERT_GE(json_size_bound(order), json_of(order).size()) << count;
    }
  }
}

TEST(OrderJson, TheSizeBoundOfALargeOrderIsExact) {
  Order order = plain_order();
  order.detail = R"({"a":")" + std::string(100'000, 'x') + "\"}";
  EXPECT_EQ(json_size_bound(order), json_of(order).size());
}

TEST(OrderJson, ContentIsMeasuredAsJson) {
  Order order = plain_order();
  order.items.push_back({.name = std::string(1000, '"')});
  order.detail = R"({"a":")" + std::string(1000, 'x') + "\"}";
  EXPECT_FALSE(content_fits(order, 3000));
  EXPECT_TRUE(content_fits(order, 3100));
}

TEST(CreateJson, WritesTheRequestThatWasRead) {
  for (const char* body :
       {R"({"buyer":"a\"","seller":"s","symbol":"G","amount":"1.0"})",
        R"({"buyer":"a","seller":"s","symbol":"G","amount":"1","items":[],"detail":{}})",
        R"({"ref":"r","buyer":"a","seller":"s","type":"t","symbol":"G","amount":"-1.50",
            "status":"paid","refunded":"0.0","items":[{"sku":"k","quantity":"2"},{}],
            "detail":{"n":1.0},"created_at":"2020-01-01T00:00:00.000Z",
            "updated_at":"2021-01-01T00:00:00.000Z","require_funds":true})",
        R"({"buyer":"a","seller":"s","symbol":"G","amount":"1","hold":false,"tags":["t"],
            "expires_at":"2020-01-01T00:00:00.000Z","override":true,
            "legs":[{"name":"n","to":"t","amount":"1"},{"name":"m","from":"f","to":"t",
                     "symbol":"S","amount":"2","refunded":"1","refundable":false}]})"}) {
    std::string text;
    json::Writer out(text);
    write_create(out, must(parse_create(body)));
    EXPECT_EQ(json::canonical(text), json::canonical(body));
  }
}

}  // namespace
}  // namespace orderbase
