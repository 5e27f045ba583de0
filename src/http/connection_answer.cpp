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
    log_error(fmt::format("a request failed: {}", failure.what()), {{"request_id", visit_.id}});
    if (more_) return exchange.abort();
    exchange.respond(commons_->handlers.refusal(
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

// A client that has gone looks like one that has only closed its sending side, until something is
// sent to it: then it resets the connection. So the start of every response is sent ahead.
void Connection::probe_client() {
  if (std::exchange(has_probed_, true)) return;
  const std::optional<std::size_t> sent = socket_->send(kResponseStart, {});
  if (!sent) return close();
  output_.sent = *sent;
  socket_->await_reset(shared_from_this());
}

void Connection::respond(Response response) {
  if (more_) return abort();
  if (!is_head_ && response.body.size() > kSmallBodyBytes) {
    response_claim_ = commons_->responses.try_claim(response.body.size());
    // The answer to a write is never replaced: a refusal would say that nothing was written.
    if (!response_claim_ && is_read_only_) {
      response = commons_->handlers.refusal(
          {ErrorCode::kOverloaded, "the server holds too many unsent replies; try again"});
    } else if (!response_claim_) {
      response_claim_ = commons_->responses.overdraw(response.body.size());
    }
  }
  write_head(response, response.body.size());
  if (!is_head_) output_.body = std::move(response.body);
  send_last();
}

// Where the next request would begin is unknown, so this is the connection's last response.
void Connection::refuse(const Error& error) {
  is_head_ = parser_.request().method == "HEAD";
  parser_.begin_next();
  framing_.keep_alive = false;
  respond(commons_->handlers.refusal(error));
}

// Before any of its body is taken. Dropping a usual one costs less than a new connection would.
void Connection::turn_away(Response response) {
  constexpr std::size_t kMaxDroppedBytes = std::size_t{1} << 20;
  const bool can_skip =
      framing_.body_size && *framing_.body_size <= kMaxDroppedBytes && !framing_.expects_continue;
  if (can_skip) unwanted_bytes_ = *framing_.body_size;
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
  if (phase_ != Phase::kHandling) return abort();  // nobody asked for more
  if (!framing_.is_http_1_0 && !piece.empty()) {
    output_.head += fmt::format("{:x}\r\n", piece.size());
    piece += "\r\n";
  }
  response_claim_ = commons_->responses.overdraw(piece.size());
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
  if (commons_->handlers.answered) commons_->handlers.answered(visit_, response);
  append_head(output_.head, response, body_size, framing_, visit_.id);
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
  // Through the queue, so that a fast stream lets other connections have their turn.
  if (more_) {
    Exchange(shared_from_this(), number_).post([more = more_](const Exchange& exchange) {
      (*more)(exchange);
    });
  }
  advance();
}

}  // namespace orderbase::http
