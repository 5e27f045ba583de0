#include "api/handlers/csv_stream.h"

#include <cstddef>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "api/request/replies.h"
#include "base/log.h"

namespace orderbase::api {
namespace {

// A snapshot keeps the store from freeing memory and files, so only a few may wait for clients.
constexpr std::size_t kMaxCsvStreams = 16;

class CsvStream : public std::enable_shared_from_this<CsvStream> {
 public:
  CsvStream(StoreContext& context, WorkerPool& pool, CsvTable table)
      : context_(context), pool_(pool), table_(std::move(table)) {}
  CsvStream(const CsvStream&) = delete;
  CsvStream& operator=(const CsvStream&) = delete;
  ~CsvStream() {
    if (is_counted_) --context_.csv_streams;
  }

  // Runs in the pool.
  Result<> start(const http::Exchange& exchange) {
    reader_ = TRY(context_.store.ledger_snapshot());
    const std::string rows = TRY(next_rows());
    is_counted_ = reader_ != nullptr;
    if (is_counted_ && ++context_.csv_streams > kMaxCsvStreams) {
      return Error{ErrorCode::kOverloaded,
                   fmt::format("{} CSV files are being sent already; try again", kMaxCsvStreams)};
    }
    http::Response response = download_head(table_.file_name, kCsvType);
    // Without the mark, Excel reads UTF-8 as the system's own encoding.
    response.body = fmt::format("\ufeff{}\r\n{}", table_.heading, rows);
    exchange.post([self = shared_from_this(),
                   response = std::move(response)](const http::Exchange& open) mutable {
      open.stream(std::move(response),
                  [self](const http::Exchange& sent) { self->send_more(sent); });
    });
    return {};
  }

 private:
  void send_more(const http::Exchange& exchange) {
    if (!reader_) return exchange.finish();
    // The pool answers an error, which aborts a stream that has begun.
    const auto send_next = [self = shared_from_this(), exchange]() -> Result<> {
      Result<std::string> rows = self->next_rows();
      if (!rows) log_warning("a CSV file was broken off: " + rows.error().message);
      post_piece(exchange, TRY(std::move(rows)));
      return {};
    };
    if (!pool_.submit(exchange, send_next)) exchange.abort();
  }

  Result<std::string> next_rows() {
    CsvPage page = TRY(table_.next_page(*reader_));
    if (!page.has_more) reader_.reset();
    return std::move(page.rows);
  }

  StoreContext& context_;
  WorkerPool& pool_;
  CsvTable table_;
  std::unique_ptr<LedgerReader> reader_;  // null after the last page
  bool is_counted_ = false;
};

}  // namespace

Result<bool> asks_for_csv(const Query& query) {
  const std::string_view format = query.text("format").value_or("json");
  if (format == "json") return false;
  if (format != "csv")
    return invalid_parameter("format", "must be json or csv, not " + excerpt(format));
  for (const std::string_view param : {"limit", "cursor"}) {
    if (query.text(param))
      return invalid_parameter(param, "does not go with CSV, which has every row");
  }
  return true;
}

Result<> stream_csv(const StoreCall& call, WorkerPool& pool, CsvTable table) {
  return pool.submit(call.exchange,
                     [stream = std::make_shared<CsvStream>(call.context, pool, std::move(table)),
                      to = call.exchange] { return stream->start(to); });
}

}  // namespace orderbase::api
