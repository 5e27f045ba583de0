// Selective searches, each for something that one stored order has.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.h"
#include "contenders/http_messages.h"
#include "generator/random.h"
#include "http/target.h"
#include "office_workloads.h"
#include "orders.h"

namespace orderbase::bench {
namespace {

constexpr std::uint64_t kSearchSeed = 11;
constexpr std::size_t kSearches = 300;
constexpr std::size_t kCheckedSearches = 6;

// Either words or a price.
struct Search {
  std::vector<std::string> words;
  Decimal price;

  std::string target() const {
    http::Target target{{"v1", "search"}};
    if (words.empty()) {
      target.parameters = {{"min_amount", price.to_string()}, {"max_amount", price.to_string()}};
    } else {
      target.parameters = {{"q", fmt::to_string(fmt::join(words, " "))}};
    }
    return target.to_string();
  }

  bool finds(const CreateOrder& order, std::string_view text) const {
    if (words.empty()) return order.amount == price;
    return std::ranges::all_of(
        words, [&](const std::string& word) { return text.find(word) != std::string_view::npos; });
  }
};

// Generated text is ASCII, and no word of it is a key of a detail.
std::string searched_text(const CreateOrder& order) {
  std::string text = fmt::format("{} {}", *order.ref, *order.detail);
  for (const Item& item : *order.items) text.append(" ").append(*item.name);
  return lower_case(text);
}

// In turn: the last six digits of its ref, and the four words of its first item's name.
Search search_for_words(const CreateOrder& order, std::size_t position) {
  constexpr std::size_t kDigits = 6;
  if (position % 2 == 0) return {{order.ref->substr(order.ref->size() - kDigits)}};
  Search search{{""}};
  for (const char next : lower_case(*(*order.items->begin()).name)) {
    if (next == ' ') search.words.emplace_back();
    if (next != ' ') search.words.back() += next;
  }
  return search;
}

Search search_for_price(const CreateOrder& order, std::size_t /*position*/) {
  return {.price = order.amount};
}

Result<> check_searches(std::span<const Search> searches, const Round& round,
                        std::span<const OrderId> ids) {
  std::vector<Answer> expected(searches.size());
  for (std::uint64_t index = ids.size(); index-- > 0;) {
    const CreateOrder order = Orders::stored().at(index);
    const std::string text = searched_text(order);
    for (std::size_t i = 0; i < searches.size(); ++i) {
      if (expected[i].size() < kPageSize && searches[i].finds(order, text))
        expected[i].push_back({std::to_string(ids[index])});
    }
  }
  for (std::size_t i = 0; i < searches.size(); ++i) {
    if (round.samples.at(i) != expected[i])
      return failure("wrong answer to " + searches[i].target());
  }
  return {};
}

Result<Measurement> search_time(const Subject& subject,
                                Search (*search_for)(const CreateOrder&, std::size_t)) {
  const std::span<const OrderId> ids = subject.referee.stored_ids();
  std::vector<Search> searches;
  std::deque<Request> requests;
  for (std::size_t position = 0; position < kSearches; ++position) {
    const std::uint64_t index = generator::Random(kSearchSeed, position).below(ids.size());
    searches.push_back(search_for(Orders::stored().at(index), position));
    requests.push_back(http_get("search", searches.back().target()));
  }
  const std::array connection{TRY(subject.contender.connect())};
  Round round = TRY(drive(connection, requests, {.sample_stride = 1}));
  TRY(check_searches(std::span(searches).first(kCheckedSearches), round, ids));
  const Timing timing{percentile(round.latencies, 50), percentile(round.latencies, 99), 1};
  return Measurement{timing.p99.count(), timing};
}

}  // namespace

Result<Measurement> text_search(const Subject& subject) {
  return search_time(subject, search_for_words);
}

Result<Measurement> price_search(const Subject& subject) {
  return search_time(subject, search_for_price);
}

}  // namespace orderbase::bench
