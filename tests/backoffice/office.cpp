#include "backoffice/office.h"

#include <thread>

#include <fmt/format.h>

namespace orderbase::backoffice {

Office::Office() : Driver(store_kinds().front()) {
  options.folder = opening().folder.parent_path() / "copy";
  options.clock = opening().clock;
}

Result<> Office::open_office() {
  close_office();
  office_ = TRY(BackOffice::open(store(), options));
  return {};
}

BackOffice& Office::office() {
  constexpr int kTries = 6000;
  if (!office_) must(open_office());
  // A copy that is starting again refuses for a moment.
  for (int tries = 1; tries < kTries; ++tries) {
    if (const auto status = office_->status(); status && status->freshness.caught_up)
      return *office_;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw std::runtime_error("the copy never caught up");
}

Result<OrderPage> Office::search(const SearchQuery& query) {
  return TRY(office().search(query, {})).value;
}

Result<Lines> Office::report(const ReportQuery& query) {
  const auto answer = TRY(office().report(query, {}));
  Lines rows;
  for (const ReportRow& row : answer.value) rows.push_back(describe_row(row, query));
  return rows;
}

Lines Office::refs_with(const std::string& text) {
  SearchQuery query{.limit = 1000};
  query.filter.text = text;
  Lines refs;
  for (const Order& order : must(search(query)).orders) refs.push_back(order.ref.value());
  return refs;
}

std::string describe_row(const ReportRow& row, const ReportQuery& query) {
  Lines cells = row.names;
  if (query.period) cells.insert(cells.begin(), format_time(row.period));
  cells.insert(cells.end(), {row.symbol, std::to_string(row.count), row.amount.to_string(),
                             row.settled.to_string(), row.quantity.to_string()});
  return fmt::to_string(fmt::join(cells, " "));
}

Timestamp time_at(std::string_view text) {
  return must(parse_time_or_date(text, TimeZone(), "time"));
}

}  // namespace orderbase::backoffice
