#include "backoffice/plain_answers.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>
#include <tuple>

#include <cctz/time_zone.h>

#include "backoffice/office.h"

namespace orderbase::backoffice {
namespace {

// In {"a":"x","b":"y"}, the fourth piece between quotes, and every fourth after it.
std::string values_of(std::string_view detail) {
  std::istringstream pieces{std::string(detail)};
  std::string values;
  int number = 0;
  for (std::string piece; std::getline(pieces, piece, '"');) {
    if (++number % 4 == 0) values += " " + piece;
  }
  return values;
}

bool is_wanted(const Order& order, const Filter& filter) {
  std::string text = order.ref.value_or("") + values_of(order.detail);
  bool has_sku = !filter.sku;
  for (const Item& item : order.items) {
    text += " " + std::string(item.name.value_or("")) + values_of(item.detail);
    has_sku = has_sku || item.sku == filter.sku;
  }
  std::istringstream words(lower_case(filter.text));
  for (std::string word; words >> word;) {
    if (lower_case(text).find(word) == std::string::npos) return false;
  }
  const auto is_in = [](const Lines& all, const std::string& one) {
    return all.empty() || std::ranges::count(all, one) > 0;
  };
  return has_sku && filter.buyer.value_or(order.buyer) == order.buyer &&
         filter.seller.value_or(order.seller) == order.seller &&
         (!filter.party || is_in({order.buyer, order.seller}, *filter.party)) &&
         (!filter.tag || std::ranges::count(order.tags, *filter.tag) > 0) &&
         (!filter.ref || filter.ref == order.ref) && is_in(filter.types, order.type) &&
         is_in(filter.symbols, order.symbol) && is_in(filter.statuses, order.status()) &&
         filter.created.from.value_or(0) <= order.created_at &&
         order.created_at < filter.created.to.value_or(kLatestTime + 1) &&
         filter.min_amount.value_or(order.amount) <= order.amount &&
         filter.max_amount.value_or(order.amount) >= order.amount;
}

Timestamp plain_period(Timestamp time, const ReportQuery& query) {
  if (!query.period) return 0;
  cctz::time_zone zone;
  cctz::load_time_zone(query.zone.name(), &zone);
  const cctz::civil_second local =
      cctz::convert(cctz::time_point<cctz::seconds>(cctz::seconds(time / 1000)), zone);
  const auto rounded_to = [&](int minutes) {
    return (time / 1000 - local.second() - local.minute() % minutes * 60) * 1000;
  };
  if (query.period == Period::kMinute) return rounded_to(1);
  if (query.period == Period::kFiveMinutes) return rounded_to(5);
  if (query.period == Period::kHour) return rounded_to(60);
  cctz::civil_day day(local);
  while (query.period == Period::kWeek && cctz::get_weekday(day) != cctz::weekday::monday) --day;
  while (query.period == Period::kMonth && day.day() != 1) --day;
  return cctz::convert(day, zone).time_since_epoch().count() * 1000;
}

}  // namespace

std::vector<OrderId> plain_search(const Orders& orders, const SearchQuery& query) {
  std::set<std::pair<Decimal, OrderId>> sorted;
  for (const auto& [id, order] : orders) {
    if (!is_wanted(order, query.filter)) continue;
    sorted.emplace(query.sort == SortBy::kAmount ? order.amount : Decimal(order.created_at), id);
  }
  std::vector<OrderId> ids;
  for (const auto& [value, id] : sorted) ids.push_back(id);
  if (!query.ascending) std::ranges::reverse(ids);
  if (query.sort == SortBy::kAmount)
    std::ranges::stable_sort(ids, {}, [&orders](OrderId id) { return orders.at(id).symbol; });
  return ids;
}

Lines plain_report(const Orders& orders, const ReportQuery& query) {
  std::map<std::tuple<Timestamp, Lines, std::string>, ReportRow> groups;
  const auto row_for = [&](const Order& order, std::string_view sku) -> ReportRow& {
    const Lines all{order.buyer, order.seller, order.type, order.status(), std::string(sku)};
    ReportRow row{.period = plain_period(order.created_at, query), .symbol = order.symbol};
    for (const Dimension one : query.dimensions) row.names.push_back(all[static_cast<int>(one)]);
    return groups.try_emplace({row.period, row.names, row.symbol}, row).first->second;
  };
  for (const auto& [id, order] : orders) {
    if (!is_wanted(order, query.filter)) continue;
    if (std::ranges::count(query.dimensions, Dimension::kSku) == 0) {
      ReportRow& row = row_for(order, "");
      ++row.count;
      row.amount += order.amount;
      row.settled += order.settled();
      continue;
    }
    std::set<std::string_view> seen;
    for (const Item& item : order.items) {
      if (!item.sku || (query.filter.sku && item.sku != query.filter.sku)) continue;
      ReportRow& row = row_for(order, *item.sku);
      const Decimal quantity = item.quantity.value_or(Decimal(1));
      row.count += seen.insert(*item.sku).second ? 1 : 0;
      row.quantity += quantity;
      if (item.price) row.amount += quantity * *item.price;
      if (item.price && !order.settled().is_zero()) row.settled += quantity * *item.price;
    }
  }
  std::vector<ReportRow> rows;
  for (const auto& [key, row] : groups) rows.push_back(row);
  if (!query.sort && !query.ascending) std::ranges::reverse(rows);
  const auto measure = [&](const ReportRow& row) {
    const Decimal value = query.sort == Measure::kCount    ? Decimal(row.count)
                          : query.sort == Measure::kAmount ? row.amount
                                                           : row.settled;
    return query.ascending ? value : -value;
  };
  if (query.sort) std::ranges::stable_sort(rows, {}, measure);
  const bool by_symbol = query.sort == Measure::kAmount || query.sort == Measure::kSettled;
  if (by_symbol) std::ranges::stable_sort(rows, {}, &ReportRow::symbol);
  std::map<std::string, std::size_t> ranks;
  Lines lines;
  for (const ReportRow& row : rows) {
    if (++ranks[by_symbol ? row.symbol : ""] <= query.limit.value_or(rows.size()))
      lines.push_back(describe_row(row, query));
  }
  return lines;
}

}  // namespace orderbase::backoffice
