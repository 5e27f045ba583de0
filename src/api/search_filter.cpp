#include "api/search_filter.h"

#include <fmt/core.h>

#include "backoffice/words.h"
#include "base/text.h"

namespace orderbase::api {
namespace {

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

std::vector<Accepted> search_parameters(std::initializer_list<Accepted> others) {
  std::vector<Accepted> all = filter_parameters({{"min_amount"}, {"max_amount"}, {"sku"}, {"q"}});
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
