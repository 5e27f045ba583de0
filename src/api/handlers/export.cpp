// An export is a search that is streamed page by page. Between pages it holds no thread and no
// snapshot, so a slow client costs nothing. An order's sort key never changes, so each order is
// sent once.

#include <chrono>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "api/handlers/backoffice.h"
#include "api/request/query.h"
#include "api/request/replies.h"
#include "backoffice/export_format.h"
#include "base/log.h"
#include "orders/limits.h"

namespace orderbase::api {
namespace {

using backoffice::BackOffice;
using backoffice::ExportFormat;

// A user cannot tell that a file lacks orders. So an export waits this long for the back office to
// catch up, and is refused if it has not.
constexpr Timestamp kMaxCatchUpMs = 10'000;
constexpr std::chrono::milliseconds kPollInterval(25);

class Export : public std::enable_shared_from_this<Export> {
 public:
  Export(ServerContext& context, backoffice::SearchQuery query, ExportFormat format,
         std::stop_token stop)
      : context_(context), query_(std::move(query)), format_(format), stop_(std::move(stop)) {}

  Result<> try_start(const http::Exchange& exchange) {
    return use_backoffice(context_, exchange,
                          [self = shared_from_this(), exchange](BackOffice& office) {
                            return self->start_if_caught_up(office, exchange);
                          });
  }

 private:
  Result<> start_if_caught_up(BackOffice& office, const http::Exchange& exchange) {
    const auto [status, freshness] = TRY(office.status());
    freshness_ = freshness;
    if (freshness.caught_up || freshness.complete_at > asked_at_) return start(office, exchange);
    if (status.problem || stop_.stop_requested() || system_time() - asked_at_ >= kMaxCatchUpMs) {
      return Error{ErrorCode::kUnavailable,
                   fmt::format("the back office's copy lacks the latest orders{}; try again, or "
                               "use `orderbase export`",
                               status.problem ? " (" + *status.problem + ")" : "")};
    }
    exchange.post([self = shared_from_this()](const http::Exchange& open) {
      open.after(kPollInterval, [self](const http::Exchange& waiting) {
        if (const Result<> asked = self->try_start(waiting); !asked)
          waiting.respond(error_reply(asked.error()));
      });
    });
    return {};
  }

  // The first page is read before the headers are sent, so that an error can be an ordinary reply.
  Result<> start(BackOffice& office, const http::Exchange& exchange) {
    TRY(check_searched_statuses(context_, query_.filter, stop_));
    http::Response response = head();
    response.body = std::string(export_head(format_)) + TRY(next_chunk(office));
    response.headers.push_back(
        {"Orderbase-Caught-Up", freshness_.is_complete() ? "true" : "false"});
    response.headers.push_back({"Orderbase-Lag-Seconds", seconds_text(freshness_.lag_ms)});
    exchange.post([self = shared_from_this(),
                   response = std::move(response)](const http::Exchange& open) mutable {
      open.stream(std::move(response),
                  [self](const http::Exchange& sent) { self->send_more(sent); });
    });
    return {};
  }

  http::Response head() const {
    if (format_ == ExportFormat::kCsv) return download_head("orders.csv", kCsvType);
    return download_head("orders.jsonl", "application/x-ndjson");
  }

  void send_more(const http::Exchange& exchange) {
    if (!has_more_ && freshness_.damaged > 0) {
      log_warning("an export was broken off at its end, since it lacks damaged orders");
      return exchange.abort();
    }
    if (!has_more_) return exchange.finish();
    // Once the stream has begun, the only way to report an error is to abort the connection.
    const auto send_next = [self = shared_from_this(), exchange](BackOffice& office) -> Result<> {
      Result<std::string> piece = self->next_chunk(office);
      if (!piece) log_warning("an export was broken off: " + piece.error().message);
      post_piece(exchange, TRY(std::move(piece)));
      return {};
    };
    if (!use_backoffice(context_, exchange, send_next)) exchange.abort();
  }

  Result<std::string> next_chunk(BackOffice& office) {
    const auto [page, freshness] = TRY(office.search(query_, stop_));
    if (freshness.generation != freshness_.generation)
      return Error{ErrorCode::kUnavailable, "the back office's copy is being built again"};
    std::string text;
    for (const Order& order : page.orders) append_exported(text, order, format_);
    has_more_ = page.has_more;
    if (has_more_) query_.after = backoffice::SortKey::of(page.orders.back());
    return text;
  }

  ServerContext& context_;
  backoffice::SearchQuery query_;
  ExportFormat format_;
  std::stop_token stop_;
  Timestamp asked_at_ = system_time();
  backoffice::Freshness freshness_;  // of the copy when the export started
  bool has_more_ = true;
};

}  // namespace

Result<> export_orders(const Call& call) {
  backoffice::SearchQuery query{TRY(read_search_filter(call.query, call.context.options.timezone))};
  query.ascending = TRY(call.query.direction()) == Direction::kOldestFirst;
  query.limit = kMaxPageSize;
  const ExportFormat format =
      TRY(backoffice::parse_export_format(call.query.text("format").value_or("jsonl"), "format"));
  return std::make_shared<Export>(call.context, std::move(query), format, call.stop_on_interrupt())
      ->try_start(call.exchange);
}

}  // namespace orderbase::api
