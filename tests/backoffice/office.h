#pragma once

#include <memory>

#include "backoffice/backoffice.h"
#include "store/harness/driver.h"

namespace orderbase::backoffice {

// A store, and a back office that follows it. Questions wait until it has caught up.
class Office : public Driver {
 public:
  Office();

  // Changes take effect when it is next opened.
  Options options;

  Result<> open_office();
  void close_office() { office_.reset(); }
  BackOffice& office();

  Result<OrderPage> search(const SearchQuery& query);
  Result<Lines> report(const ReportQuery& query);
  // Of all that a text finds, newest first.
  Lines refs_with(const std::string& text);

 private:
  std::unique_ptr<BackOffice> office_;
};

// "2026-03-01T00:00:00.000Z shop GBP 2 20.00 10.00 0", with the quantity last.
std::string describe_row(const ReportRow& row, const ReportQuery& query);

Timestamp time_at(std::string_view text);

}  // namespace orderbase::backoffice
