// The forms and limits of orders with legs, holds and tags. The stores' suites test their rules.

#include <gtest/gtest.h>

#include "base/expectations.h"
#include "base/text.h"
#include "orders/command_json.h"
#include "orders/decide.h"
#include "orders/fingerprint.h"
#include "orders/order_codec.h"
#include "orders/order_json.h"
#include "orders/validate.h"

namespace orderbase {
namespace {

constexpr std::string_view kHeldSale = R"({
    "ref": "A", "buyer": "ann", "seller": "shop", "symbol": "EUR", "amount": "100.00",
    "items": [{"sku": "mug", "quantity": "2"}], "hold": true, "tags": ["pi_1", "box"],
    "expires_at": "1970-01-01T00:10:00Z",
    "legs": [{"name": "fee", "to": "psp", "amount": "1.50", "refundable": false},
             {"name": "stock", "from": "stock", "to": "sold", "symbol": "MUG", "amount": "2"}]})";

Result<Order> decided(Command command, std::optional<Order> stored = {}, Timestamp now = 1'000) {
  Order order = TRY(decide(std::move(command), {std::move(stored), now}, Lifecycle())).order;
  order.id = make_order_id(1, order.buyer);
  return order;
}

Order held_sale() {
  return must(decided(must(parse_create(kHeldSale))));
}

Order refunded_sale() {
  const Order paid =
      must(decided(must(parse_patch(1, R"({"status":"paid","override":true})")), held_sale()));
  return must(decided(must(parse_refund(1, R"({"ref": "r", "amount": "50", "reason": "broken",
      "items": [{"sku": "mug", "quantity": 1}], "legs": [{"name": "stock", "amount": 1}]})")),
                      paid));
}

Order expired_sale() {
  return must(decided(ExpireOrder{1}, held_sale(), 600'000));
}

std::string exported(const Order& order) {
  std::string text;
  json::Writer out(text);
  write_exported(out, order);
  return text;
}

Result<> check_export(const std::string& text) {
  return validate(RestoreOrder{TRY(parse_exported(text))}, Lifecycle());
}

struct PlainTexts {
  static void write_seller(ByteWriter& out, std::string_view text) { out.sized(text); }
  static void write_label(ByteWriter& out, std::string_view text) { out.sized(text); }
  static void write_items(ByteWriter& out, const Items& items) {
    out.varint(items.size());
    out.sized(items.packed());
  }
  static std::string_view read_seller(ByteReader& in) { return in.sized(); }
  static std::string_view read_label(ByteReader& in) { return in.sized(); }
  static Items read_items(ByteReader& in) {
    const std::size_t size = in.varint();
    return {in.sized(), size};
  }
};

// Its hundred legs have names of `name_bytes`, all different, and each takes from its own party.
Order sale_of_many_legs(std::size_t name_bytes, const Decimal& amount) {
  CreateOrder create{.buyer = "ann", .seller = "shop", .symbol = "EUR", .hold = true};
  create.legs.emplace();
  for (std::size_t i = 0; i < kMaxLegs; ++i) {
    const auto name = [&](char kind) {
      return (kind + std::to_string(i) + std::string(name_bytes, '"')).substr(0, name_bytes);
    };
    create.legs->push_back({name('n'), name('f'), name('t'), name('s'), amount});
  }
  return must(decided(std::move(create)));
}

TEST(MoneyForms, TheExportAndTheCodecKeepEveryField) {
  const Order plain = must(decided(CreateOrder{.buyer = "b", .seller = "s", .symbol = "EUR"}));
  Order decoded;  // reused, as in a scan
  for (const Order& order : {held_sale(), plain, refunded_sale(), expired_sale(),
                             sale_of_many_legs(8, Decimal(1)), plain}) {
    const std::string text = exported(order);
    EXPECT_EQ(exported(must(parse_exported(text))), text);
    EXPECT_EQ(fault_of(check_export(text)), "ok") << text;

    std::string bytes;
    ByteWriter out(bytes);
    codec::encode_order(out, order, PlainTexts());
    ByteReader in(bytes);
    codec::decode_order(in, codec::flags_of(order), PlainTexts(), decoded);
    decoded.id = order.id;
    EXPECT_EQ(exported(decoded), text);
  }
}

TEST(MoneyForms, AHoldMayBeLargerThanAnyAmount) {
  const Decimal largest = decimal(std::string(Decimal::kMaxIntegerDigits, '9'));
  const Order order = must(decided(
      CreateOrder{.buyer = "ann",
                  .seller = "shop",
                  .symbol = "EUR",
                  .amount = largest,
                  .hold = true,
                  .legs = {{{.name = "tax", .from = "ann", .to = "state", .amount = largest}}}}));
  EXPECT_EQ(must(parse_exported(exported(order))).holds().at(0).amount, largest + largest);
}

TEST(MoneyForms, ARestoreRefusesMoneyThatDoesNotAddUp) {
  const auto fault = [](const Order& order, std::string_view from, std::string_view to) {
    std::string text = exported(order);
    return fault_of(check_export(text.replace(text.rfind(from), from.size(), to)));
  };
  const Order refunded = refunded_sale();
  EXPECT_EQ(fault(refunded, R"("amount":"-1")", R"("amount":"-2")"), "invalid_parameter history");
  EXPECT_EQ(fault(refunded, R"("to":"psp")", R"("to":"thief")"), "invalid_parameter history");
  EXPECT_EQ(fault(refunded, R"("refunded":"1")", R"("refunded":"0")"), "invalid_parameter legs");
  EXPECT_EQ(fault(refunded, R"("settled":"1.50")", R"("settled":"0")"), "invalid_parameter legs");
  EXPECT_EQ(fault(refunded, R"({"name":"stock","amount")", R"({"name":"x","amount")"),
            "invalid_parameter refunds");
  EXPECT_EQ(fault(refunded, R"("override")", R"("expired")"), "invalid_parameter history");
  EXPECT_EQ(fault(held_sale(), R"("amount":"100.00")", R"("amount":"1")"),
            "invalid_parameter history");
  EXPECT_EQ(fault(held_sale(), R"("hold":true)", R"("hold":false)"), "invalid_parameter history");
  EXPECT_EQ(fault(held_sale(), R"("box")", R"("pi_1")"), "invalid_parameter tags[1]");
}

TEST(MoneyForms, ARestoredOrderWithAnUnknownStatusExpiresOnlyIfItsExportSaysSo) {
  const auto due_once_restored = [](Order order) {
    order.history.back().status = "other";
    return must(decided(RestoreOrder{must(parse_exported(exported(order)))})).due_at();
  };
  const Order ended = must(decided(PatchOrder{.status = "cancelled"}, held_sale()));
  EXPECT_EQ(due_once_restored(ended), std::nullopt);
  EXPECT_EQ(due_once_restored(held_sale()), 600'000);
}

TEST(MoneyLimits, AnOrderAtTheLimitCanStillEndAndBeRestored) {
  Order order = sale_of_many_legs(kMaxNameBytes, decimal(std::string(38, '9') + ".5"));
  for (int i = 0;; ++i) {
    ASSERT_LT(i, 20);
    Result<Order> next = decided(PatchOrder{.tags = {{std::to_string(i)}}}, order);
    if (!next) {
      EXPECT_EQ(code_of(next), "too_large");
      break;
    }
    order = *std::move(next);
  }
  order = must(decided(EraseOrder{}, order));
  order = must(decided(PatchOrder{.status = "cancelled"}, order));
  EXPECT_EQ(fault_of(check_export(exported(order))), "ok");
}

TEST(MoneyLimits, TheSizeBoundHolds) {
  for (const Order& order : {held_sale(), refunded_sale(), expired_sale()}) {
    std::string text;
    json::Writer out(text);
    write_order(out, order);
    EXPECT_GE(json_size_bound(order), text.size());
  }
}

TEST(Expiry, DoesNotHideAMirroredPayment) {
  const auto mirror = [](const std::string& status, Timestamp at) {
    CreateOrder copy = must(parse_create(kHeldSale));
    copy.on_conflict = OnConflict::kUpdate;
    copy.status = status;
    copy.updated_at = at;
    return code_of(decided(std::move(copy), expired_sale(), 700'000));
  };
  EXPECT_EQ(mirror("pending", 5'000), "ok");
  EXPECT_EQ(mirror("paid", 999), "ok");
  for (const Timestamp at : {1'000, 600'000, 650'000})
    EXPECT_EQ(mirror("paid", at), "invalid_transition") << at;
}

TEST(MixedBatch, ReadsPatchesAndRefundsBesideCreates) {
  const BatchRequest batch = must(parse_batch(R"({"atomic": true, "ref": "b", "orders": [
      {"id": "7", "patch": {"expires_at": null}}, {"refund": {"ref": "r", "amount": 1}, "id": 8},
      {"patch": {}}, {"id": "7", "patch": {}, "refund": {"ref": "r", "amount": 1}},
      {"id": "7", "patch": {"colour": 1}}, {"id": "7", "buyer": "ann"}]})",
                                              std::nullopt));
  Lines faults;
  for (const MalformedEntry& entry : batch.malformed)
    faults.push_back(fault_of(Result<>(entry.error)));
  EXPECT_EQ(faults, (Lines{"invalid_parameter id", "invalid_parameter patch",
                           "invalid_parameter patch.colour", "invalid_parameter id"}));
  EXPECT_TRUE(std::get<PatchOrder>(batch.commands.at(0)).clears_expiry);
  EXPECT_EQ(id_in(batch.commands.at(1)), 8U);
  EXPECT_EQ(batch.ref, "b");
  EXPECT_EQ(fault_of(parse_batch(R"({"ref":"b","orders":[]})", std::nullopt)),
            "invalid_parameter ref");
}

TEST(MixedBatch, ItsFingerprintGoesByValue) {
  const auto hash = [](const std::string& entries) {
    const BatchRequest batch = must(parse_batch("{\"orders\":[" + entries + "]}", std::nullopt));
    EXPECT_TRUE(batch.malformed.empty());
    return fingerprint_of(batch.commands);
  };
  const std::string first = R"({"id":1,"patch":{"amount":"1.50","detail":{"a":1,"b":2}}})";
  const std::string second = R"({"id":2,"patch":{"detail":null}})";
  EXPECT_EQ(hash(first), hash(R"({"patch":{"detail":{"b":2,"a":1},"amount":1.5},"id":"1"})"));
  EXPECT_NE(hash(first + "," + second), hash(second + "," + first));
  EXPECT_NE(hash(second), hash(R"({"id":2,"patch":{"detail":{}}})"));
  EXPECT_NE(hash(second), hash(R"({"id":3,"patch":{"detail":null}})"));
}

}  // namespace
}  // namespace orderbase
