// Selective searches, each for something that one stored order has.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "backends/http_connection.h"
#include "base/text.h"
#include "data/orders.h"
#include "generator/random.h"
#include "net/target.h"
#include "workloads/measures.h"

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
    net::Target target{{"v1", "search"}};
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

// Alternates between the last six digits of the ref and the four words of the first item's name.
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

Result<Measurement> search_time(const WorkloadContext& context,
                                Search (*search_for)(const CreateOrder&, std::size_t)) {
  const std::span<const OrderId> ids = context.checker.stored_ids();
  std::vector<Search> searches;
  std::deque<Request> requests;
  for (std::size_t position = 0; position < kSearches; ++position) {
    const std::uint64_t index = generator::Random(kSearchSeed, position).below(ids.size());
    searches.push_back(search_for(Orders::stored().at(index), position));
    requests.push_back(http_get("search", searches.back().target()));
  }
  const std::array connection{TRY(context.backend.connect())};
  Round round = TRY(drive(connection, requests, {.sample_stride = 1}));
  TRY(check_searches(std::span(searches).first(kCheckedSearches), round, ids));
  const Timing timing{percentile(round.latencies, 50), percentile(round.latencies, 99), 1};
  return Measurement{timing.p99.count(), timing};
}

}  // namespace

Result<Measurement> text_search(const WorkloadContext& context) {
  return search_time(context, search_for_words);
}

Result<Measurement> price_search(const WorkloadContext& context) {
  return search_time(context, search_for_price);
}

}  // namespace orderbase::bench
