#include "orders/policy_json.h"

#include <array>

#include <fmt/core.h>

#include "json/document.h"
#include "json/fields.h"
#include "orders/limits.h"
#include "orders/money_json.h"

namespace orderbase {
namespace {

constexpr std::uint64_t kPolicyFormat = 1;
constexpr json::Limits kPolicyBodyLimits{kMaxNesting, kMaxOrderBytes};

Result<> read_min_balance(json::Value value, Rule& rule) {
  rule.is_exempt = value.is_null();
  if (!rule.is_exempt) rule.min_balance = TRY(read_decimal(value));
  return {};
}

constexpr auto kRuleFields = std::to_array<json::Field<Rule>>({
    {"name", json::kInto<&Rule::name, json::read_text>},
    {"party", json::kInto<&Rule::party, json::read_text>},
    {"prefix", json::kInto<&Rule::prefix, json::read_text>},
    {"symbol", json::kInto<&Rule::symbol, json::read_text>},
    {"min_balance", read_min_balance, json::Presence::kNullIsAValue},
    {"decimals", json::kInto<&Rule::decimals, json::read_whole_number>},
});

struct BooksBody {
  std::optional<std::string> closed_before;
  bool reopen = false;
};

constexpr auto kBooksFields = std::to_array<json::Field<BooksBody>>({
    {"closed_before", json::kInto<&BooksBody::closed_before, json::read_text>},
    {"reopen", json::kInto<&BooksBody::reopen, json::read_bool>},
});

void write_closed_before(json::Writer& out, const Policy& policy) {
  if (policy.closed_before()) {
    out.key("closed_before").time(*policy.closed_before());
  } else {
    out.key("closed_before").null();
  }
}

Result<Policy> read_stored_policy(json::Value root) {
  std::vector<Rule> rules;
  for (const json::Value value : TRY(json::member(root, "rules"))) {
    rules.push_back(TRY(read_rule(value)));
    if (!rules.back().party && !rules.back().prefix)
      return invalid_parameter("party", "is missing");
  }
  const json::Value closed_before = TRY(json::member(root, "closed_before"));
  if (closed_before.is_null()) return Policy(std::move(rules), std::nullopt);
  return Policy(std::move(rules), TRY(json::read_time(closed_before)));
}

}  // namespace

Result<Rule> parse_rule(std::string name, std::string_view body) {
  const json::Document document = TRY(json::Document::parse(body, kPolicyBodyLimits));
  Rule rule = TRY(read_rule(document.root()));
  if (!rule.name.empty() && rule.name != name)
    return invalid_parameter("name", "differs between the path and the body");
  rule.name = std::move(name);
  return rule;
}

void write_rule(json::Writer& out, const Rule& rule) {
  out.begin_object().key("name").string(rule.name);
  if (rule.party) out.key("party").string(*rule.party);
  if (rule.prefix) out.key("prefix").string(*rule.prefix);
  if (rule.symbol) out.key("symbol").string(*rule.symbol);
  if (rule.min_balance) out.key("min_balance").decimal(*rule.min_balance);
  if (rule.is_exempt) out.key("min_balance").null();
  if (rule.decimals) out.key("decimals").number(*rule.decimals);
  out.end_object();
}

Result<Rule> read_rule(json::Value object) {
  return json::read_object(object, kRuleFields);
}

Result<CloseBooks> parse_books(std::string_view body, const TimeZone& zone) {
  const json::Document document = TRY(json::Document::parse(body, kPolicyBodyLimits));
  const BooksBody given = TRY(json::read_object(document.root(), kBooksFields));
  if (!document.root().find("closed_before"))
    return invalid_parameter("closed_before", "is required");
  CloseBooks books{.reopen = given.reopen};
  if (given.closed_before)
    books.before = TRY(parse_time_or_date(*given.closed_before, zone, "closed_before"));
  return books;
}

void write_books(json::Writer& out, const Policy& policy) {
  write_closed_before(out.begin_object(), policy);
  out.end_object();
}

std::string encode_policy(const Policy& policy) {
  std::string text;
  json::Writer out(text);
  write_closed_before(out.begin_object().key("format").number(kPolicyFormat), policy);
  out.key("rules").begin_array();
  for (const Rule& rule : policy.rules()) write_rule(out, rule);
  out.end_array().end_object();
  return text;
}

Result<Policy> decode_policy(std::string_view text) {
  const auto as_damage = [](const Error& error) {
    return damaged("the stored rules cannot be read: " + error.message);
  };
  const Result<json::Document> document = json::Document::parse(text);
  if (!document) return as_damage(document.error());
  const Result<std::uint64_t> format = json::count_member(document->root(), "format");
  if (!format) return as_damage(format.error());
  if (*format > kPolicyFormat) {
    return Error{ErrorCode::kUnsupported,
                 fmt::format("the stored rules have format {}, which is newer than this orderbase "
                             "knows (format {}); upgrade orderbase",
                             *format, kPolicyFormat)};
  }
  Result<Policy> policy = read_stored_policy(document->root());
  if (!policy) return as_damage(policy.error());
  return policy;
}

}  // namespace orderbase
