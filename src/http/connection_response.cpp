#include <exception>

#include <fmt/format.h>

#include "base/log.h"
#include "http/connection.h"

namespace orderbase::http {

void Connection::run(const Exchange::Task& task) {
  const Exchange exchange(shared_from_this(), number_);
  try {
    task(exchange);
  } catch (const std::exception& failure) {
    log_error(fmt::format("a request failed: {}", failure.what()), {{"request_id", info_.id}});
    if (more_) return exchange.abort();
    exchange.respond(server_->handlers.format_error(
        {is_read_only_ ? ErrorCode::kUnavailable : ErrorCode::kOutcomeUnknown,
         fmt::format("the server failed: {}", failure.what())}));
  }
}

void Connection::after(Duration delay, Exchange::Task task) {
  park();
  timer_ = loop_->after(delay, [this, task = std::move(task)] { run(task); });
}

void Connection::on_interrupt(Exchange::Task task) {
  on_interrupt_ = std::move(task);
  if (input_ended_ || stopping_) interrupt();
}

void Connection::interrupt() {
  if (on_interrupt_) run(std::exchange(on_interrupt_, nullptr));
}

// A client that has gone looks like one that has only closed its sending side, until it is sent
// something and resets the connection. So this sends the bytes that every response starts with.
void Connection::probe_client() {
  if (std::exchange(has_probed_, true)) return;
  const std::optional<std::size_t> sent = socket_->send(kResponseStart, {});
  if (!sent) return close();
  output_.sent = *sent;
  socket_->await_reset(shared_from_this());
}

// The response answers no request that this server has seen, so on_response is not called.
void Connection::close_idle() {
  if (!info_.is_from_peer) return close();
  Response notice = server_->handlers.format_error(
      {ErrorCode::kUnavailable, "the server closed the connection before it read the request"});
  append_head(output_.head, notice, notice.body.size(), {.keep_alive = false}, info_.id);
  output_.body = std::move(notice.body);
  send_then(Phase::kLingering);
}

void Connection::respond(Response response) {
  if (more_) return abort();
  if (!is_head_ && response.body.size() > kSmallBodyBytes) {
    response_claim_ = server_->responses.try_claim(response.body.size());
    // The response to a write is never replaced, because a refusal says that nothing was written.
    if (!response_claim_ && is_read_only_) {
      response = server_->handlers.format_error(
          {ErrorCode::kOverloaded, "the server holds too many unsent replies; try again"});
    } else if (!response_claim_) {
      response_claim_ = server_->responses.force_claim(response.body.size());
    }
  }
  write_head(response, response.body.size());
  if (!is_head_) output_.body = std::move(response.body);
  send_last();
}

// The start of the next request is unknown, so the connection closes after this response.
void Connection::refuse(const Error& error) {
  is_head_ = parser_.request().method == "HEAD";
  parser_.begin_next();
  framing_.keep_alive = false;
  respond(server_->handlers.format_error(error));
}

// Refuses a request whose body is unread. Discarding a small body costs less than reconnecting.
void Connection::refuse_before_body(Response response) {
  constexpr std::size_t kMaxDroppedBytes = std::size_t{1} << 20;
  const bool can_skip =
      framing_.body_size && *framing_.body_size <= kMaxDroppedBytes && !framing_.expects_continue;
  if (can_skip) bytes_to_discard_ = *framing_.body_size;
  framing_.keep_alive = framing_.keep_alive && can_skip;
  is_head_ = parser_.request().method == "HEAD";
  parser_.begin_next();
  respond(std::move(response));
}

void Connection::begin_stream(Response start, Exchange::Task more) {
  if (framing_.is_http_1_0) framing_.keep_alive = false;
  write_head(start, std::nullopt);
  if (is_head_) return send_last();
  more_ = std::make_shared<const Exchange::Task>(std::move(more));
  send_piece(std::move(start.body));
}

void Connection::send_piece(std::string piece) {
  if (phase_ != Phase::kHandling) return abort();  // the previous piece is not sent yet
  if (!framing_.is_http_1_0 && !piece.empty()) {
    output_.head += fmt::format("{:x}\r\n", piece.size());
    piece += "\r\n";
  }
  response_claim_ = server_->responses.force_claim(piece.size());
  output_.body = std::move(piece);
  send_then(Phase::kHandling);
}

void Connection::finish_stream() {
  if (phase_ != Phase::kHandling) return abort();
  if (!framing_.is_http_1_0) output_.head = kLastChunk;
  send_last();
}

void Connection::write_head(const Response& response, std::optional<std::size_t> body_size) {
  if (stopping_) framing_.keep_alive = false;
  if (server_->handlers.on_response) server_->handlers.on_response(info_, response);
  append_head(output_.head, response, body_size, framing_, info_.id);
}

// Ends the exchange.
void Connection::send_last() {
  ++number_;
  timer_.reset();
  on_interrupt_ = nullptr;
  more_ = nullptr;
  body_claim_ = {};
  send_then(framing_.keep_alive ? Phase::kHead : Phase::kLingering);
}

void Connection::send_then(Phase next) {
  after_sending_ = next;
  enter(Phase::kSending);
  on_writable();
}

void Connection::on_writable() {
  if (is_closed()) return;
  const auto sent = socket_->send(output_.unsent_head(), output_.unsent_body());
  if (!sent) return close();
  output_.sent += *sent;
  if (output_.is_sent()) return on_sent();
  note_progress(*sent);
  socket_->await_writable(shared_from_this());
}

void Connection::on_sent() {
  output_.clear();
  response_claim_ = {};
  enter(after_sending_);
  // Closing with input unread would reset the connection, and the client could lose the response.
  if (phase_ == Phase::kLingering) socket_->end_output();
  // The next piece goes through the task queue, so that a fast stream cannot starve other
  // connections.
  if (more_) {
    Exchange(shared_from_this(), number_).post([more = more_](const Exchange& exchange) {
      (*more)(exchange);
    });
  }
  advance();
}

}  // namespace orderbase::http
