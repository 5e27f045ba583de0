// The rules for accounts, and the closed books.

#include "orders/policy.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/handlers/handlers.h"
#include "api/request/cursor.h"
#include "api/request/replies.h"
#include "orders/policy_json.h"

namespace orderbase::api {
namespace {

// Replies with what `render` makes of the store's policy.
template <typename Render>
Result<> show_policy(const StoreCall& call, Render render) {
  return call.use_meta([render = std::move(render)](Store& store) -> Result<http::Response> {
    const std::shared_ptr<const Policy> policy = TRY(store.policy());
    return render(*policy);
  });
}

Result<std::string> read_rule_name(const StoreCall& call) {
  TRY(check_name(call.argument, "name"));
  return std::string(call.argument);
}

Result<http::Response> rule_reply(const Policy& policy, std::string_view name) {
  const Rule* rule = policy.find_rule(name);
  if (rule == nullptr) return rule_not_found(name);
  return json_reply([&](json::Writer& out) { write_rule(out, *rule); });
}

http::Response rules_reply(const Policy& policy, const std::string& after, std::size_t limit) {
  const std::vector<Rule>& all = policy.rules();
  const auto first = std::ranges::upper_bound(all, after, {}, &Rule::name);
  const auto end = std::ranges::next(first, static_cast<std::ptrdiff_t>(limit), all.end());
  const std::vector<Rule> rules(first, end);
  std::optional<std::string> cursor;
  if (end != all.end()) cursor = make_cursor(rules.back());
  return json_reply([&](json::Writer& out) {
    write_data(out.begin_object(), rules, write_rule);
    write_next_cursor(out, cursor);
    out.end_object();
  });
}

http::Response books_reply(const Policy& policy) {
  return json_reply([&](json::Writer& out) { write_books(out, policy); });
}

}  // namespace

Result<> list_rules(const StoreCall& call) {
  const std::size_t limit = TRY(call.query.limit());
  std::string after;
  if (!call.query.cursor().empty()) after = TRY(read_rule_cursor(call.query.cursor()));
  return show_policy(
      call, [after, limit](const Policy& policy) { return rules_reply(policy, after, limit); });
}

Result<> get_rule(const StoreCall& call) {
  const std::string name = TRY(read_rule_name(call));
  return show_policy(call, [name](const Policy& policy) { return rule_reply(policy, name); });
}

Result<> put_rule(const StoreCall& call) {
  const std::string name = TRY(read_rule_name(call));
  return call.reply_from(
      call.context.policy_pool,
      [name, body = std::move(call.body)](Store& store) -> Result<http::Response> {
        const Rule rule = TRY(parse_rule(name, body));
        const std::shared_ptr<const Policy> policy = TRY(store.change_policy(rule));
        return rule_reply(*policy, name);
      });
}

Result<> delete_rule(const StoreCall& call) {
  const DeleteRule deletion{TRY(read_rule_name(call))};
  return call.reply_from(call.context.policy_pool,
                         [deletion](Store& store) -> Result<http::Response> {
                           TRY(store.change_policy(deletion));
                           return http::Response{.status = 204};
                         });
}

Result<> get_books(const StoreCall& call) {
  return show_policy(call, books_reply);
}

Result<> put_books(const StoreCall& call) {
  const TimeZone zone = TRY(call.query.zone(call.context.options.timezone));
  return call.reply_from(
      call.context.policy_pool,
      [zone, body = std::move(call.body)](Store& store) -> Result<http::Response> {
        const CloseBooks books = TRY(parse_books(body, zone));
        const std::shared_ptr<const Policy> policy = TRY(store.change_policy(books));
        return books_reply(*policy);
      });
}

Result<> get_policy(const StoreCall& call) {
  return show_policy(
      call, [](const Policy& policy) { return http::Response{.body = encode_policy(policy)}; });
}

}  // namespace orderbase::api
