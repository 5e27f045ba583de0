// An export is a search, sent a page at a time. Between pages it holds no thread and no snapshot,
// so a slow client costs nothing. No order changes its place, so each is sent once.

#include <chrono>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "api/asking.h"
#include "api/replies.h"
#include "api/search_filter.h"
#include "backoffice/export_format.h"
#include "base/log.h"
#include "orders/limits.h"

namespace orderbase::api {
namespace {

using backoffice::BackOffice;
using backoffice::ExportFormat;

// A file that lacks orders looks like any other, so an export waits for the copy, or is refused.
constexpr Timestamp kPatienceMs = 10'000;
constexpr std::chrono::milliseconds kTimeBetweenLooks(25);

class Export : public std::enable_shared_from_this<Export> {
 public:
  Export(Desk& desk, backoffice::SearchQuery query, ExportFormat format, std::stop_token stop)
      : desk_(desk), query_(std::move(query)), format_(format), stop_(std::move(stop)) {}

  Result<> look(const http::Exchange& exchange) {
    return ask_office(desk_, exchange, [self = shared_from_this(), exchange](BackOffice& office) {
      return self->start_if_whole(office, exchange);
    });
  }

 private:
  Result<> start_if_whole(BackOffice& office, const http::Exchange& exchange) {
    const auto [status, freshness] = TRY(office.status());
    whole_ = freshness;
    if (freshness.caught_up || freshness.whole_at > asked_at_) return start(office, exchange);
    if (status.problem || stop_.stop_requested() || system_time() - asked_at_ >= kPatienceMs) {
      return Error{ErrorCode::kUnavailable,
                   fmt::format("the back office's copy lacks the latest orders{}; try again, or "
                               "use `orderbase export`",
                               status.problem ? " (" + *status.problem + ")" : "")};
    }
    exchange.post([self = shared_from_this()](const http::Exchange& open) {
      open.after(kTimeBetweenLooks, [self](const http::Exchange& waiting) {
        if (const Result<> asked = self->look(waiting); !asked)
          waiting.respond(error_reply(asked.error()));
      });
    });
    return {};
  }

  // The first page comes before the head, so that a refusal is an ordinary reply.
  Result<> start(BackOffice& office, const http::Exchange& exchange) {
    TRY(check_searched_statuses(desk_, query_.filter, stop_));
    http::Response response = head();
    response.body = std::string(export_head(format_)) + TRY(next_piece(office));
    response.headers.push_back({"Orderbase-Caught-Up", whole_.is_whole() ? "true" : "false"});
    response.headers.push_back({"Orderbase-Lag-Seconds", lag_seconds(whole_)});
    exchange.post([self = shared_from_this(),
                   response = std::move(response)](const http::Exchange& open) mutable {
      open.stream(std::move(response), [self](const http::Exchange& sent) { self->go_on(sent); });
    });
    return {};
  }

  http::Response head() const {
    const bool is_csv = format_ == ExportFormat::kCsv;
    return {.content_type = is_csv ? "text/csv; charset=utf-8" : "application/x-ndjson",
            .headers = {{"Content-Disposition", std::string("attachment; filename=orders.") +
                                                    (is_csv ? "csv" : "jsonl")}}};
  }

  void go_on(const http::Exchange& exchange) {
    if (!has_more_ && whole_.damaged > 0) {
      log_warning("an export was broken off at its end, since it lacks damaged orders");
      return exchange.abort();
    }
    if (!has_more_) return exchange.finish();
    // A refusal that comes once the stream has begun breaks it.
    const auto send_next = [self = shared_from_this(), exchange](BackOffice& office) -> Result<> {
      Result<std::string> piece = self->next_piece(office);
      if (!piece) log_warning("an export was broken off: " + piece.error().message);
      exchange.post([text = TRY(std::move(piece))](const http::Exchange& open) mutable {
        open.send(std::move(text));
      });
      return {};
    };
    if (!ask_office(desk_, exchange, send_next)) exchange.abort();
  }

  Result<std::string> next_piece(BackOffice& office) {
    const auto [page, freshness] = TRY(office.search(query_, stop_));
    if (freshness.generation != whole_.generation)
      return Error{ErrorCode::kUnavailable, "the back office's copy is being built again"};
    std::string text;
    for (const Order& order : page.orders) append_exported(text, order, format_);
    has_more_ = page.has_more;
    if (has_more_) query_.after = backoffice::Place::of(page.orders.back());
    return text;
  }

  Desk& desk_;
  backoffice::SearchQuery query_;
  ExportFormat format_;
  std::stop_token stop_;
  Timestamp asked_at_ = system_time();
  backoffice::Freshness whole_;  // of the copy when it had all that was asked for
  bool has_more_ = true;
};

}  // namespace

Result<> export_orders(const DeskCall& call) {
  backoffice::SearchQuery query{TRY(read_search_filter(call.query, call.desk.options.timezone))};
  query.ascending = TRY(call.query.direction()) == Direction::kOldestFirst;
  query.limit = kMaxPageSize;
  const ExportFormat format =
      TRY(backoffice::parse_export_format(call.query.text("format").value_or("jsonl"), "format"));
  return std::make_shared<Export>(call.desk, std::move(query), format, call.stop_on_interrupt())
      ->look(call.exchange);
}

}  // namespace orderbase::api
