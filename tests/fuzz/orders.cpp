// The life of one order. Each line is a letter for the kind of request, and then its JSON.

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>

#include "fuzz/fuzz.h"
#include "json/document.h"
#include "json/objects.h"
#include "orders/command_json.h"
#include "orders/decide.h"
#include "orders/fingerprint.h"
#include "orders/order_json.h"
#include "orders/policy_json.h"
#include "orders/postings.h"

namespace orderbase::fuzz {
namespace {

constexpr Timestamp kStart = 1'750'000'000'000;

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
  REQUIRE(batch.size() == 2);
  REQUIRE(!alone || batch.malformed.empty());
  for (const Command& command : batch.commands) {
    const auto* order = std::get_if<CreateOrder>(&command);
    REQUIRE((order != nullptr) == alone.has_value());
    if (alone) REQUIRE(body_of(*order) == body_of(*alone));
  }
}

// So does a patch or a refund, alone and in a batch.
template <typename Asked>
void check_entry(const std::string& key, const Result<Asked>& alone, std::string_view body) {
  if (!alone) return;
  const std::string entry =
      "{\"id\":\"" + std::to_string(alone->id) + "\",\"" + key + "\":" + std::string(body) + "}";
  const BatchRequest batch = required(parse_batch("{\"orders\":[" + entry + "]}", std::nullopt));
  REQUIRE(fingerprint_of(batch.commands) == fingerprint_of(std::vector<Command>{*alone}));
}

// Each account's entries add up to what the order and its legs have settled.
void check_accounts(const Order& order) {
  std::map<std::pair<std::string_view, std::string_view>, Decimal> left;
  for (const AccountChange& change : account_changes(order, 0, {})) {
    left[{change.party, change.symbol}] = change.balance.value_or(Decimal());
    REQUIRE(change.held.value_or(Decimal()).sign() >= 0);
  }
  left[{order.buyer, order.symbol}] += order.settled();
  left[{order.seller, order.symbol}] -= order.settled();
  for (const Leg& leg : order.legs) {
    REQUIRE(leg.refunded.sign() >= 0 && leg.refunded <= leg.amount);
    REQUIRE(leg.settled.is_zero() || leg.settled == leg.amount - leg.refunded);
    left[{leg.from, leg.symbol}] += leg.settled;
    left[{leg.to, leg.symbol}] -= leg.settled;
  }
  for (const auto& [account, amount] : left) REQUIRE(amount.is_zero());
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
  check_accounts(order);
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
    if (order_) check_history_kept(*decision);
    order_ = std::move(order);
    check_money(*order_);
    check_export(*order_);
    check_resend(*first_);
    if (!std::holds_alternative<PatchOrder>(Command(*asked))) check_resend(*asked);
  }

  void apply(const Result<BatchRequest>& batch) {
    if (!batch) return check_refusal(batch.error());
    for (const MalformedEntry& entry : batch->malformed) check_refusal(entry.error);
    for (const Command& command : batch->commands) apply(Result<Command>(command));
  }

  template <typename Change>
  void change_policy(const Result<Change>& change) {
    if (!change) return check_refusal(change.error());
    const Result<Policy> changed = policy_.with(*change, now_);
    if (!changed) return check_refusal(changed.error());
    const std::string stored = encode_policy(*changed);
    policy_ = required(decode_policy(stored));
    REQUIRE(encode_policy(policy_) == stored);
  }

  void let_a_year_pass() { now_ += Timestamp{365} * 24 * 3'600'000; }

  OrderId id() const { return order_ ? order_->id : 1; }

 private:
  // A store would bring this order only to a create with its names.
  Result<Decision> decided(Command command) const {
    if (auto* create = std::get_if<CreateOrder>(&command); create != nullptr && order_) {
      create->ref = order_->ref;
      create->buyer = order_->buyer;
      create->seller = order_->seller;
    }
    Decision decision = TRY(decide(std::move(command), {order_, now_, &policy_}, lifecycle()));
    for (const Guard& guard : decision.guards) {
      REQUIRE(guard.debit.sign() > 0);
      TRY(check_guard(guard, Decimal(100)));
    }
    return decision;
  }

  void check_history_kept(const Decision& decision) const {
    const Order& after = decision.order;
    if (decision.effect == Effect::kUpdated) REQUIRE(after.supersedes(*order_));
    if (decision.effect == Effect::kUnchanged && after.supersedes(*order_))
      REQUIRE(decision.changed_anyway && after.history.back().expired);
    REQUIRE(!order_->supersedes(after));
    for (std::uint32_t i = 0; i < order_->fixed_versions(); ++i) {
      REQUIRE(after.history[i].settled == order_->history[i].settled);
      REQUIRE(after.history[i].legs == order_->history[i].legs);
    }
  }

  // A caller who never got the answer sends it again, and nothing may happen twice.
  void check_resend(const Command& command) const {
    REQUIRE(required(decided(command)).effect == Effect::kUnchanged);
  }

  Timestamp now_ = kStart;
  Policy policy_;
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
    if (line.front() == 'p') check_entry("patch", parse_patch(life.id(), body), body);
    if (line.front() == 'r') check_entry("refund", parse_refund(life.id(), body), body);
    if (line.front() == 'p') life.apply(parse_patch(life.id(), body));
    if (line.front() == 'r') life.apply(parse_refund(life.id(), body));
    if (line.front() == 'b') life.apply(parse_batch(body, std::nullopt));
    if (line.front() == 'x') life.apply(parse_restore("{\"orders\":[" + std::string(body) + "]}"));
    if (line.front() == 'e') life.apply(parse_erase(life.id(), body));
    if (line.front() == 'u') life.change_policy(parse_rule(std::to_string(body.size() % 4), body));
    if (line.front() == 'k') life.change_policy(parse_books(body, TimeZone()));
    if (line.front() == 't') life.let_a_year_pass();
    if (line.front() == 's') life.apply(Result<ExpireOrder>(ExpireOrder{life.id()}));
  }
}

Seeds money_seeds() {
  const std::string legs =
      R"("legs":[{"name":"fee","to":"platform","amount":"0.80","refundable":false},)"
      R"({"name":"stock","from":"stock:mug","to":"sold","symbol":"MUG","amount":2}])";
  const std::string checkout =
      R"(c{"ref":"h","buyer":"ada","seller":"shop","symbol":"EUR","amount":"10.00","hold":true,)"
      R"("items":[{"sku":"mug","quantity":2,"detail":{"vat":1,"for":"x"}}],"tags":["pi_1","box"],)"
      R"("expires_at":"2026-01-01T00:00:00Z",)" +
      legs + "}\n";
  const std::string id = std::to_string(make_order_id(1, "ada"));
  const std::string copy =
      R"({"ref":"m","buyer":"a","seller":"b","symbol":"X","amount":"9",)"
      R"("status":"paid","expires_at":"2020-01-01T00:00:00Z","legs":[{"name":"fee","to":"c","amount":3,)";
  return {R"(u{"prefix":"stock:","symbol":"MUG","min_balance":"0","decimals":0}
u{"party":"ada","min_balance":null}
k{"closed_before":"2020-01-01","reopen":true}
)" + checkout +
              R"(p{"status":"paid","amount":"8","expires_at":null,"override":true,)" + legs + R"(}
r{"ref":"a","amount":4,"reason":"broken","items":[{"sku":"mug","quantity":1}],"legs":[{"name":"stock","amount":1}]}
e{"keep":["vat"]}
p{"status":"cancelled","tags":[]}
r{"ref":"b","amount":0,"legs":[{"name":"fee","amount":"0.3"}],"require_funds":true}
e)",
          checkout + "t\np{\"hold\":false}\ns",
          checkout + "s\nt\ns",
          checkout + R"(b{"atomic":true,"ref":"pay","orders":[{"id":")" + id +
              R"(","patch":{"status":"paid"}},{"id":")" + id +
              R"(","refund":{"ref":"a","amount":10}}]})",
          R"(b{"on_conflict":"update","orders":[)" + copy +
              R"("refunded":1}],"updated_at":"2020-01-01T00:00:00Z"},)" + copy +
              R"("refunded":2}],"updated_at":"2020-01-02T00:00:00Z"}]})",
          "x" + exported(order_with_money()) + "\nr{\"ref\":\"s\",\"amount\":1}"};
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
  Seeds seeds{"c" + create + R"(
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
  std::ranges::copy(money_seeds(), std::back_inserter(seeds));
  return seeds;
}

}  // namespace

const Target kOrders{"orders", check_orders, order_seeds};

}  // namespace orderbase::fuzz
