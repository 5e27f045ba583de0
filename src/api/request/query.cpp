#include "api/request/query.h"

#include <algorithm>

#include <fmt/core.h>
#include <fmt/format.h>

#include "backoffice/words.h"
#include "base/text.h"
#include "orders/limits.h"

namespace orderbase::api {
namespace {

constexpr std::size_t kDefaultLimit = 20;

Error unknown_parameter(std::string_view name, const std::vector<ParameterSpec>& accepted) {
  std::string known;
  for (const ParameterSpec& each : accepted)
    known.append(known.empty() ? "" : ", ").append(each.name);
  return {ErrorCode::kInvalidParameter,
          fmt::format("unknown parameter {}; this route takes {}", excerpt(name),
                      known.empty() ? "none" : known),
          name.size() <= kMaxNameBytes ? std::string(name) : excerpt(name)};
}

Error not_one_of(std::string_view param, std::string_view choices, std::string_view given) {
  return invalid_parameter(param, fmt::format("must be {}, not {}", choices, excerpt(given)));
}

// URL decoding turns the unescaped plus of "+08:00" or "Etc/GMT+5" into a space. This undoes that.
std::string with_plus_restored(std::string_view text, std::size_t from) {
  std::string restored(text);
  if (from < text.size()) std::replace(&restored[from], &restored[text.size()], ' ', '+');
  return restored;
}

Result<std::optional<Decimal>> read_bound(const Query& query, std::string_view param) {
  const std::optional<std::string_view> text = query.text(param);
  if (!text) return std::nullopt;
  return TRY(Decimal::parse(*text, param));
}

Result<std::optional<std::string>> read_any_text(const Query& query, std::string_view param) {
  const std::optional<std::string_view> text = query.text(param);
  if (!text) return std::nullopt;
  if (text->size() > backoffice::kMaxTextBytes) {
    return invalid_parameter(param, fmt::format("has {} bytes; the limit is {}", text->size(),
                                                backoffice::kMaxTextBytes));
  }
  if (!is_utf8(*text)) return invalid_parameter(param, "must be UTF-8 text");
  return std::string(*text);
}

Result<> check_count(std::string_view param, std::size_t count, std::string_view counted,
                     std::size_t most) {
  if (count <= most) return {};
  return invalid_parameter(param, fmt::format("has {} {}; the limit is {}", count, counted, most));
}

Result<> check_terms(const backoffice::Filter& filter) {
  std::size_t words = 0;
  backoffice::for_each_word(backoffice::folded_words(filter.text),
                            [&words](std::string_view /*word*/) { ++words; });
  TRY(check_count("q", words, "words", backoffice::kMaxWords));
  TRY(check_count("type", filter.types.size(), "values", backoffice::kMaxAlternatives));
  TRY(check_count("symbol", filter.symbols.size(), "values", backoffice::kMaxAlternatives));
  return check_count("status", filter.statuses.size(), "values", backoffice::kMaxAlternatives);
}

}  // namespace

std::vector<ParameterSpec> filter_parameters(std::initializer_list<ParameterSpec> others) {
  std::vector<ParameterSpec> all{{"buyer"}, {"seller"}, {"party"}, {"ref"}, {"tag"}};
  for (const char* name : {"type", "symbol", "status"}) all.push_back({name, /*repeatable=*/true});
  all.insert(all.end(), {{"from"}, {"to"}, {"tz"}});
  all.insert(all.end(), others);
  return all;
}

Result<Query> Query::check(std::vector<net::Parameter> parameters,
                           const std::vector<ParameterSpec>& accepted) {
  for (const net::Parameter& given : parameters) {
    const auto rule = std::ranges::find(accepted, given.name, &ParameterSpec::name);
    if (rule == accepted.end()) return unknown_parameter(given.name, accepted);
    if (!rule->repeatable &&
        std::ranges::count(parameters, given.name, &net::Parameter::name) > 1) {
      return invalid_parameter(given.name, "may be given only once");
    }
  }
  return Query(std::move(parameters));
}

std::optional<std::string_view> Query::text(std::string_view param) const {
  const auto found = std::ranges::find(parameters_, param, &net::Parameter::name);
  if (found == parameters_.end()) return std::nullopt;
  return found->value;
}

std::vector<std::string_view> Query::texts(std::string_view param) const {
  std::vector<std::string_view> found;
  for (const net::Parameter& given : parameters_) {
    if (given.name == param) found.emplace_back(given.value);
  }
  return found;
}

Result<std::optional<std::string>> Query::name(std::string_view param) const {
  const auto given = text(param);
  if (!given) return std::nullopt;
  TRY(check_name(*given, param));
  return std::string(*given);
}

Result<std::vector<std::string>> Query::names(std::string_view param) const {
  std::vector<std::string> found;
  for (const std::string_view given : texts(param)) {
    TRY(check_name(given, param));
    found.emplace_back(given);
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

Result<std::optional<std::uint64_t>> Query::number(std::string_view param, std::uint64_t least,
                                                   std::uint64_t most) const {
  const auto given = text(param);
  if (!given) return std::nullopt;
  const std::optional<std::uint64_t> value = parse_unsigned(*given);
  if (value && *value >= least && *value <= most) return value;
  return not_one_of(param, fmt::format("a whole number from {} to {}", least, most), *given);
}

Result<bool> Query::flag(std::string_view param) const {
  const std::string_view given = text(param).value_or("false");
  if (given != "true" && given != "false") return not_one_of(param, "true or false", given);
  return given == "true";
}

Result<std::optional<Timestamp>> Query::time(std::string_view param, const TimeZone& zone) const {
  constexpr std::size_t kBeforeOffset = std::string_view("2026-03-01T08:00:00").size();
  const auto given = text(param);
  if (!given) return std::nullopt;
  return TRY(parse_time_or_date(with_plus_restored(*given, kBeforeOffset), zone, param));
}

Result<TimeZone> Query::zone(const TimeZone& fallback) const {
  const auto given = text("tz");
  if (!given) return fallback;
  return TimeZone::named(with_plus_restored(*given, 0));
}

Result<TimeRange> Query::time_range(const TimeZone& fallback) const {
  const TimeZone tz = TRY(zone(fallback));
  return TimeRange{.from = TRY(time("from", tz)), .to = TRY(time("to", tz))};
}

Result<Direction> Query::direction() const {
  const std::string_view given = text("order").value_or("desc");
  if (given == "desc") return Direction::kNewestFirst;
  if (given == "asc") return Direction::kOldestFirst;
  return not_one_of("order", "asc or desc", given);
}

Result<OrderFilter> Query::order_filter(const TimeZone& fallback) const {
  OrderFilter filter;
  filter.buyer = TRY(name("buyer"));
  filter.seller = TRY(name("seller"));
  filter.party = TRY(name("party"));
  filter.ref = TRY(name("ref"));
  filter.tag = TRY(name("tag"));
  filter.types = TRY(names("type"));
  filter.symbols = TRY(names("symbol"));
  filter.statuses = TRY(names("status"));
  filter.created = TRY(time_range(fallback));
  return filter;
}

Result<std::size_t> Query::limit() const {
  return TRY(number("limit", 1, kMaxPageSize)).value_or(kDefaultLimit);
}

std::vector<ParameterSpec> search_parameters(std::initializer_list<ParameterSpec> others) {
  std::vector<ParameterSpec> all =
      filter_parameters({{"min_amount"}, {"max_amount"}, {"sku"}, {"q"}});
  all.insert(all.end(), others);
  return all;
}

Result<backoffice::Filter> read_search_filter(const Query& query, const TimeZone& zone) {
  backoffice::Filter filter{TRY(query.order_filter(zone))};
  filter.min_amount = TRY(read_bound(query, "min_amount"));
  filter.max_amount = TRY(read_bound(query, "max_amount"));
  filter.sku = TRY(read_any_text(query, "sku"));
  filter.text = TRY(read_any_text(query, "q")).value_or("");
  TRY(check_terms(filter));
  return filter;
}

}  // namespace orderbase::api
