#include "orders/command_json.h"

#include <gtest/gtest.h>

#include "base/expectations.h"
#include "orders/limits.h"

namespace orderbase {
namespace {

// A valid create, with more members if any are given.
std::string order_with(const std::string& members = "") {
  return R"({"buyer":"ann","seller":"shop","symbol":"GBP","amount":"1")" +
         (members.empty() ? "" : "," + members) + "}";
}

std::string array_of(std::size_t count, const std::string& element) {
  std::string text = "[" + element;
  for (std::size_t i = 1; i < count; ++i) text += "," + element;
  return text + "]";
}

// A member that brings an order to this many levels.
std::string detail_to_level(std::size_t level) {
  return R"("detail":{"a":)" + std::string(level - 2, '[') + std::string(level - 2, ']') + "}";
}

std::string detail_of_size(std::size_t bytes) {
  return R"("detail":{"a":")" + std::string(bytes, 'x') + "\"}";
}

Result<BatchRequest> batch(const std::string& body) {
  return parse_batch(body, std::nullopt);
}

TEST(ParseCreate, ReadsEveryField) {
  const CreateOrder create = must(parse_create(order_with(
      R"("ref":"r1","type":"trade","status":"paid","refunded":"0.50","require_funds":true,
         "items":[{"sku":"A","name":"Mug","quantity":"6","price":"2.550","detail":{"x": 1}},{}],
         "detail":{"z": 1.10, "a": [null]},
         "created_at":"1970-01-01T00:00:01Z","updated_at":"1970-01-01T00:00:02Z")")));
  EXPECT_EQ(
      (Lines{*create.ref, create.buyer, create.seller, *create.type, create.symbol, *create.status,
             create.refunded->to_string(), *create.detail}),
      (Lines{"r1", "ann", "shop", "trade", "GBP", "paid", "0.50", R"({"z":1.10,"a":[null]})"}));
  EXPECT_EQ(create.created_at, 1000);
  EXPECT_EQ(create.updated_at, 2000);
  EXPECT_TRUE(create.require_funds);
  ASSERT_EQ(create.items.value().size(), 2U);
  auto item = create.items->begin();
  EXPECT_EQ((*item).name, "Mug");
  EXPECT_EQ((*item).price.value().to_string(), "2.550");
  EXPECT_EQ((*item).detail, R"({"x":1})");
  ++item;
  EXPECT_FALSE((*item).sku || (*item).name || (*item).quantity || (*item).price);
  EXPECT_EQ((*item).detail, "");
}

TEST(ParseCreate, ReadsNumbersFromTheirDigits) {
  const CreateOrder create = must(parse_create(
      R"({"ref":9007199254740993,"buyer":17850,"seller":1.50,"symbol":600519,
          "amount":12345678901234567890.123456789012345670,"items":[{"quantity":1.5e3}]})"));
  EXPECT_EQ((Lines{*create.ref, create.buyer, create.seller, create.symbol}),
            (Lines{"9007199254740993", "17850", "1.50", "600519"}));
  EXPECT_EQ(create.amount.to_string(), "12345678901234567890.123456789012345670");
  EXPECT_EQ((*create.items.value().begin()).quantity.value().to_string(), "1500");
}

TEST(ParseCreate, ANullIsAFieldLeftOut) {
  const CreateOrder create = must(parse_create(
      order_with(R"("ref":null,"status":null,"items":null,"detail":null,"created_at":null)")));
  EXPECT_FALSE(create.ref || create.status || create.items || create.detail || create.created_at);
}

TEST(ParseCreate, NamesTheRequiredFieldThatIsMissing) {
  EXPECT_EQ(fault_of(parse_create(R"({"seller":"s","symbol":"G","amount":1})")),
            "invalid_parameter buyer");
  EXPECT_EQ(fault_of(parse_create(R"({"buyer":"b","symbol":"G","amount":1})")),
            "invalid_parameter seller");
  EXPECT_EQ(fault_of(parse_create(R"({"buyer":"b","seller":"s","amount":1})")),
            "invalid_parameter symbol");
  EXPECT_EQ(fault_of(parse_create(R"({"buyer":"b","seller":"s","symbol":"G","amount":null})")),
            "invalid_parameter amount");
}

TEST(ParseCreate, NamesAFieldThatIsUnknownOrOfTheWrongShape) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("colour":"red")", "colour"},
      {R"("settled":"1")", "settled"},
      {R"("ref":true)", "ref"},
      {R"("type":["a"])", "type"},
      {R"("refunded":"1,5")", "refunded"},
      {R"("detail":"text")", "detail"},
      {R"("detail":[])", "detail"},
      {R"("created_at":"yesterday")", "created_at"},
      {R"("updated_at":1772352000)", "updated_at"},
      {R"("require_funds":"yes")", "require_funds"},
      {R"("items":{})", "items"},
      {R"("items":[{},7])", "items[1]"},
      {R"("items":[{},{"size":"L"}])", "items[1].size"},
      {R"("items":[{"price":"free"}])", "items[0].price"}};
  for (const auto& [member, param] : cases) {
    EXPECT_EQ(fault_of(parse_create(order_with(member))), "invalid_parameter " + param);
  }
}

TEST(ParseCreate, RefusesABodyThatIsNotOneObject) {
  EXPECT_EQ(code_of(parse_create("")), "invalid_json");
  EXPECT_EQ(code_of(parse_create(order_with() + order_with())), "invalid_json");
  EXPECT_EQ(code_of(parse_create(order_with(R"("amount":"2")"))), "invalid_json");
  EXPECT_FALSE(parse_create("[" + order_with() + "]"));
}

TEST(ParseCreate, TakesAnOrderUpToEachLimit) {
  EXPECT_EQ(code_of(parse_create(order_with("\"items\":" + array_of(kMaxItems, "{}")))), "ok");
  EXPECT_EQ(code_of(parse_create(order_with(detail_to_level(kMaxNesting)))), "ok");
  EXPECT_EQ(code_of(parse_create(order_with(detail_of_size(kMaxOrderBytes - 200)))), "ok");
}

TEST(ParseCreate, RefusesAnOrderPastALimit) {
  EXPECT_EQ(code_of(parse_create(order_with(detail_to_level(kMaxNesting + 1)))), "invalid_json");
  EXPECT_EQ(code_of(parse_create(order_with(detail_of_size(kMaxOrderBytes)))), "too_large");
}

TEST(ParsePatch, ReadsEveryField) {
  const PatchOrder patch = must(parse_patch(
      7, R"({"status":"paid","detail":{"a":null},"amount":2.50,"items":[],"if_version":3,
             "if_status":"pending","updated_at":"1970-01-01T00:00:01Z","require_funds":true})"));
  EXPECT_EQ(patch.id, 7U);
  EXPECT_EQ((Lines{*patch.status, *patch.detail, patch.amount->to_string(), *patch.if_status}),
            (Lines{"paid", R"({"a":null})", "2.50", "pending"}));
  EXPECT_TRUE(patch.items.value().empty());
  EXPECT_EQ(patch.if_version, 3U);
  EXPECT_EQ(patch.updated_at, 1000);
  EXPECT_TRUE(patch.require_funds);
}

TEST(ParsePatch, RefusesFieldsThatNeverChangeAndBadVersions) {
  EXPECT_EQ(fault_of(parse_patch(7, R"({"buyer":"bob"})")), "invalid_parameter buyer");
  for (const std::string& version : Lines{"-1", "1.5", "true", "18446744073709551616"}) {
    EXPECT_EQ(fault_of(parse_patch(7, "{\"if_version\":" + version + "}")),
              "invalid_parameter if_version");
  }
}

TEST(ParseRefund, NeedsARefAndAnAmount) {
  const RefundOrder refund =
      must(parse_refund(7, R"({"ref":12,"amount":"0.10","at":"1970-01-01T00:00:01Z"})"));
  EXPECT_EQ((Lines{refund.ref, refund.amount.to_string()}), (Lines{"12", "0.10"}));
  EXPECT_EQ(refund.at, 1000);
  EXPECT_EQ(fault_of(parse_refund(7, R"({"amount":"1"})")), "invalid_parameter ref");
  EXPECT_EQ(fault_of(parse_refund(7, R"({"ref":"r"})")), "invalid_parameter amount");
  EXPECT_EQ(fault_of(parse_refund(7, R"({"ref":"r","amount":1,"why":1})")),
            "invalid_parameter why");
}

TEST(ParseBatch, AMalformedOrderSpoilsOnlyItself) {
  const BatchRequest request =
      must(batch("{\"orders\":[" + order_with(detail_to_level(kMaxNesting)) + ",7,{}," +
                 order_with(detail_to_level(kMaxNesting + 1)) + "," +
                 order_with(detail_of_size(kMaxOrderBytes)) + "," + order_with() + "]}"));
  Lines codes;
  for (const auto& [index, error] : request.malformed)
    codes.push_back(std::to_string(index) + " " + code_of(Result<>(error)));
  EXPECT_EQ(codes,
            (Lines{"1 invalid_parameter", "2 invalid_parameter", "3 invalid_json", "4 too_large"}));
  EXPECT_EQ(request.commands.size(), 2U);
  EXPECT_FALSE(request.atomic);
}

TEST(ParseBatch, OptionsApplyWhereverTheyStand) {
  const std::string orders = "{\"orders\":[" + order_with() + "]";
  const BatchRequest request = must(batch(orders + R"(,"atomic":true,"on_conflict":"update"})"));
  EXPECT_TRUE(request.atomic);
  EXPECT_EQ(std::get<CreateOrder>(request.commands.at(0)).on_conflict, OnConflict::kUpdate);

  const auto mode_of = [&](const std::string& end) {
    return std::get<CreateOrder>(
               must(parse_batch(orders + end, OnConflict::kUpdate)).commands.at(0))
        .on_conflict;
  };
  EXPECT_EQ(mode_of("}"), OnConflict::kUpdate);
  EXPECT_EQ(fault_of(parse_batch(orders + R"(,"on_conflict":"error"})", OnConflict::kUpdate)),
            "invalid_parameter on_conflict");
}

TEST(ParseBatch, RefusesABadEnvelope) {
  EXPECT_EQ(fault_of(batch("{}")), "invalid_parameter orders");
  EXPECT_EQ(fault_of(batch(R"({"orders":{}})")), "invalid_parameter orders");
  EXPECT_EQ(fault_of(batch(R"({"orders":[],"atomic":1})")), "invalid_parameter atomic");
  EXPECT_EQ(fault_of(batch(R"({"orders":[],"on_conflict":"x"})")), "invalid_parameter on_conflict");
  EXPECT_EQ(fault_of(batch(R"({"orders":[],"fast":true})")), "invalid_parameter fast");
}

TEST(ParseBatch, LimitsTheNumberOfOrders) {
  const auto of_size = [](std::size_t size) {
    return batch("{\"orders\":" + array_of(size, order_with()) + "}");
  };
  EXPECT_EQ(must(of_size(kMaxBatchOrders)).commands.size(), kMaxBatchOrders);
  EXPECT_EQ(code_of(of_size(kMaxBatchOrders + 1)), "too_large");
}

TEST(InBatch, PlacesTheErrorAndKeepsTheRest) {
  const Error error = in_batch({ErrorCode::kRefConflict, "taken", "ref", 42}, 3);
  EXPECT_EQ(error.code, ErrorCode::kRefConflict);
  EXPECT_EQ(error.param, "orders[3].ref");
  EXPECT_EQ(error.order_id, 42U);
  EXPECT_EQ(in_batch({ErrorCode::kTooLarge, "large"}, 0).param, "orders[0]");
}

}  // namespace
}  // namespace orderbase
