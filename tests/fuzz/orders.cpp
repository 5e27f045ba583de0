// The life of one order. Each line is a letter for the kind of request, and then its JSON.

#include <optional>

#include "fuzz/fuzz.h"
#include "json/document.h"
#include "json/objects.h"
#include "orders/command_json.h"
#include "orders/decide.h"
#include "orders/order_json.h"

namespace orderbase::fuzz {
namespace {

constexpr Timestamp kNow = 1'750'000'000'000;

const Lifecycle& lifecycle() {
  static const Lifecycle usual;
  return usual;
}

std::string body_of(const CreateOrder& create) {
  std::string text;
  json::Writer out(text);
  write_create(out, create);
  return text;
}

void check_json(std::string_view text) {
  const Result<json::Document> document = json::Document::parse(text);
  if (!document) return check_refusal(document.error());
  REQUIRE(is_utf8(text));
  const std::string compact = json::to_string(document->root());
  REQUIRE(json::to_string(required(json::Document::parse(compact)).root()) == compact);
  if (!document->root().is_object()) return;
  const std::string sorted = json::canonical(compact);
  REQUIRE(json::canonical(sorted) == sorted);
  const std::string patched = json::merge_patch("", compact);
  REQUIRE(json::merge_patch(patched, compact) == patched);
}

// An order means the same alone, in a batch, and after a client has written it again.
void check_create(std::string_view body) {
  const Result<CreateOrder> alone = parse_create(body);
  if (alone) REQUIRE(body_of(required(parse_create(body_of(*alone)))) == body_of(*alone));
  if (!json::Document::parse(body)) return REQUIRE(!alone);
  const std::string twice = "{\"orders\":[" + std::string(body) + "," + std::string(body) + "]}";
  const BatchRequest batch = required(parse_batch(twice, std::nullopt));
  REQUIRE(batch.orders.size() == 2);
  for (const Result<CreateOrder>& order : batch.orders) {
    REQUIRE(order.has_value() == alone.has_value());
    REQUIRE(order ? body_of(*order) == body_of(*alone) : order.error().code == alone.error().code);
  }
}

void check_money(const Order& order) {
  Decimal posted;
  Decimal refunded;
  for (std::uint32_t version = 1; version <= order.version(); ++version)
    posted += order.posted_by(version);
  for (const Refund& refund : order.refunds) refunded += refund.amount;
  REQUIRE(posted == order.settled() && refunded == order.refunded);
  REQUIRE(posted.is_zero() || posted == order.amount - refunded);
  REQUIRE((order.amount - refunded).sign() * order.amount.sign() >= 0);
  REQUIRE(std::ranges::is_sorted(order.history, {}, &Version::at));
}

// Whatever a store may hold, another must take from its export.
void check_export(const Order& order) {
  const std::string line = exported(order);
  const Decision restored =
      required(decide(RestoreOrder{required(parse_exported(line))}, {}, lifecycle()));
  REQUIRE(exported(restored.order) == line);

  std::string reply;
  json::Writer out(reply);
  write_order(out, order);
  REQUIRE(reply.size() <= json_size_bound(order));
}

class Life {
 public:
  template <typename Asked>
  void apply(const Result<Asked>& asked) {
    if (!asked) return check_refusal(asked.error());
    Result<Decision> decision = decided(*asked);
    if (!decision) return check_refusal(decision.error());
    Order& order = decision->order;
    if (order.id == 0) order.id = make_order_id(1, order.buyer);
    if (!order_) first_ = *asked;
    if (order_) check_history_kept(order, decision->effect);
    order_ = std::move(order);
    check_money(*order_);
    check_export(*order_);
    check_resend(*first_);
    if (!std::is_same_v<Asked, PatchOrder>) check_resend(*asked);
  }

  template <typename Entry>
  void apply(const Result<BatchOf<Entry>>& batch) {
    if (!batch) return check_refusal(batch.error());
    for (const Result<Entry>& entry : batch->orders) apply(entry);
  }

  OrderId id() const { return order_ ? order_->id : 0; }

 private:
  // A store would bring this order only to a create with its names.
  Result<Decision> decided(Command command) const {
    if (auto* create = std::get_if<CreateOrder>(&command); create != nullptr && order_) {
      create->ref = order_->ref;
      create->buyer = order_->buyer;
      create->seller = order_->seller;
    }
    return decide(std::move(command), {order_, Funds{Decimal(100), Decimal(100)}, kNow},
                  lifecycle());
  }

  void check_history_kept(const Order& after, Effect effect) const {
    REQUIRE(effect ==
            (after.version() > order_->version() ? Effect::kUpdated : Effect::kUnchanged));
    for (std::uint32_t version = 1; version <= order_->version(); ++version)
      REQUIRE(after.posted_by(version) == order_->posted_by(version));
  }

  // A caller who never got the answer sends it again, and nothing may happen twice.
  void check_resend(const Command& command) const {
    REQUIRE(required(decided(command)).effect == Effect::kUnchanged);
  }

  std::optional<Order> order_;
  std::optional<Command> first_;
};

void check_orders(std::string_view input) {
  Life life;
  while (!input.empty()) {
    const std::string_view line = take_line(input);
    if (line.empty()) continue;
    const std::string_view body = line.substr(1);
    check_json(body);
    if (line.front() == 'c') check_create(body);
    if (line.front() == 'c') life.apply(parse_create(body));
    if (line.front() == 'p') life.apply(parse_patch(life.id(), body));
    if (line.front() == 'r') life.apply(parse_refund(life.id(), body));
    if (line.front() == 'b') life.apply(parse_batch(body, std::nullopt));
    if (line.front() == 'x') life.apply(parse_restore("{\"orders\":[" + std::string(body) + "]}"));
  }
}

Seeds order_seeds() {
  const std::string create =
      R"({"ref":"A-1","buyer":17850,"seller":"shop","type":"sale","symbol":"GBP","amount":"15.30",)"
      R"("items":[{"sku":"85123A","name":"茶 \u00e9\n","quantity":6,"price":2.55e0,"detail":{"a":1}}],)"
      R"("detail":{"to":{"city":"Leeds","tags":[true,null,-0.10]}},"require_funds":true,)"
      R"("created_at":"2010-12-01T08:26:00Z"})";
  const std::string mirrored = R"({"ref":"m","buyer":"a","seller":"a","symbol":"X","amount":"9",)";
  Order past{
      .id = make_order_id(7, "ada"),
      .ref = "old",
      .buyer = "ada",
      .seller = "shop",
      .type = "order",
      .symbol = "EUR",
      .amount = Decimal(500, 2),
      .refunded = Decimal(1),
      .refunds = {{"r", Decimal(1), 9}},
      .history = {{0, "pending"}, {5, "paid", Decimal(500, 2)}, {9, "paid", Decimal(400, 2)}},
      .fingerprint = 1,
      .original_terms = 2,
      .confirmed_at = 10,
      .took_default_status = true};
  return {"c" + create + R"(
p{"detail":{"to":{"city":null},"note":"x"},"amount":"20","items":[{}],"if_version":1}
p{"status":"paid","if_status":"pending","updated_at":"2030-01-01T00:00:00+08:00"}
r{"ref":"r1","amount":"5.5","at":"2031-01-01T00:00:00Z"}
p{"status":"refunded","detail":null})",
          R"(c{"buyer":"a","seller":"b","symbol":"X","amount":"-1","status":"shipped"}
p{"status":"cancelled"})",
          R"(b{"on_conflict":"update","atomic":false,"orders":[)" + mirrored +
              R"("updated_at":"2020-01-01T00:00:00Z"},)" + mirrored +
              R"("status":"completed","refunded":"2","updated_at":"2020-01-02T00:00:00Z"},7]})",
          "x" + exported(past) + "\nr{\"ref\":\"s\",\"amount\":4}"};
}

}  // namespace

const Target kOrders{"orders", check_orders, order_seeds};

}  // namespace orderbase::fuzz
