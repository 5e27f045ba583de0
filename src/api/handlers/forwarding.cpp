// A standalone back office forwards to its server every request that needs the store.

#include "api/handlers/forwarding.h"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

#include "api/handlers/handlers.h"
#include "api/request/replies.h"
#include "client/client.h"
#include "client/messages.h"

namespace orderbase::api {
namespace {

// Passes a CSV file on as it arrives. The worker waits until each piece has been sent, so a slow
// client slows the server's stream.
class ForwardedCsv : public std::enable_shared_from_this<ForwardedCsv> {
 public:
  ForwardedCsv(std::string_view file_name, bool is_head, std::stop_token stop)
      : file_name_(file_name), is_head_(is_head), stop_(std::move(stop)) {}

  bool has_begun() const { return has_begun_; }

  Result<> send(const http::Exchange& exchange, std::string_view piece) {
    if (std::exchange(has_begun_, true)) {
      post_piece(exchange, std::string(piece));
    } else {
      begin(exchange, piece);
    }
    std::unique_lock lock(mutex_);
    if (!is_head_ && sent_.wait(lock, stop_, [this] { return std::exchange(is_sent_, false); }))
      return {};
    return Error{ErrorCode::kUnavailable, "the client takes no more"};
  }

 private:
  void begin(const http::Exchange& exchange, std::string_view piece) {
    http::Response response = download_head(file_name_, kCsvType);
    response.body = piece;
    exchange.post([self = shared_from_this(),
                   response = std::move(response)](const http::Exchange& open) mutable {
      open.stream(std::move(response), [self](const http::Exchange& /*sent*/) {
        const std::scoped_lock lock(self->mutex_);
        self->is_sent_ = true;
        self->sent_.notify_one();
      });
    });
  }

  std::string_view file_name_;
  bool is_head_;
  std::stop_token stop_;
  bool has_begun_ = false;
  std::mutex mutex_;
  std::condition_variable_any sent_;
  bool is_sent_ = false;
};

Result<> forward_csv(const Call& call, ForwardingContext& context) {
  const std::stop_token stop = call.stop_on_interrupt();
  const auto csv = std::make_shared<ForwardedCsv>(
      call.argument.empty() ? kAccountsFile : kEntriesFile, call.request.method == "HEAD", stop);
  return context.csv_pool.submit(
      call.exchange,
      [&upstream = context.upstream, to = call.exchange, target = call.request.target,
       fields = forwarded_fields(call), csv, stop]() -> Result<> {
        const auto sink = [&](std::string_view piece) { return csv->send(to, piece); };
        Result<http::Reply> reply = upstream.forward("GET", target, {}, fields, stop, sink);
        // The pool answers an error, which aborts a stream that has begun.
        if (!reply) return Error{ErrorCode::kUnavailable, reply.error().message};
        if (csv->has_begun()) {
          to.post([](const http::Exchange& open) { open.finish(); });
        } else {
          post_reply(to, forwarded_response(*std::move(reply)));
        }
        return {};
      });
}

}  // namespace

std::string forwarded_fields(const Call& call) {
  std::string fields = "X-Request-Id: " + call.exchange.info().id + "\r\n";
  // The server must count wrong tokens against the caller, not against this process's address.
  fields.append("X-Forwarded-For: ").append(call.exchange.info().peer).append("\r\n");
  const auto authorization = call.request.header("Authorization");
  if (authorization && call.role() != Role::kOpen)
    fields.append("Authorization: ").append(*authorization).append("\r\n");
  return fields;
}

http::Response forwarded_response(http::Reply reply) {
  http::Response response{.status = reply.status, .body = std::move(reply.body)};
  if (response.status >= 400)
    mark_as_error(response, client::body_or_error({response.status, response.body}).error().code);
  return response;
}

Result<> forward_request(const Call& call, ForwardingContext& context) {
  if (call.query.text("format") == "csv") return forward_csv(call, context);
  const bool only_reads = call.request.method == "GET" || call.request.method == "HEAD";
  const bool is_poll = call.query.text("wait").has_value();
  if (is_poll) call.exchange.park();
  WorkerPool& pool = is_poll ? context.poll_pool : context.forward_pool;
  const std::string fields = forwarded_fields(call);
  return pool.submit(
      call.exchange,
      [&upstream = context.upstream, to = call.exchange, request = std::move(call.request),
       only_reads, fields, is_anonymous = call.role() == Role::kOpen,
       stop = call.stop_on_interrupt()]() -> Result<> {
        Result<http::Reply> reply = upstream.forward(only_reads ? "GET" : request.method,
                                                     request.target, request.body, fields, stop);
        if (!reply && only_reads) reply.error().code = ErrorCode::kUnavailable;
        if (!reply && is_anonymous) reply.error().message = kNotReady;
        post_reply(to, forwarded_response(TRY(std::move(reply))));
        return {};
      });
}

}  // namespace orderbase::api
