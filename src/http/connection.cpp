#include "http/connection.h"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "base/identity.h"

namespace orderbase::http {
namespace {

using std::chrono::milliseconds;

// A body's timeout restarts only after this many bytes, so that a trickle cannot prevent it.
constexpr std::size_t kProgressBytes = std::size_t{256} << 10;
constexpr std::size_t kBulkReadBytes = std::size_t{64} << 10;
constexpr std::size_t kMaxAwaitingBudget = 64;  // further bodies are refused at once
constexpr milliseconds kBudgetRetry{5};
// A client that was just answered may have sent its next request already. A stopping server answers
// that one too, with "Connection: close", so that its outcome is not left unknown.
constexpr milliseconds kStoppingGrace{50};
constexpr milliseconds kProbeTime{100};  // how long probe_client() waits for a reset

Error body_too_large(const ServerOptions& options) {
  return {ErrorCode::kTooLarge, fmt::format("the request body is larger than {} bytes{}",
                                            options.max_body_bytes, options.body_limit_advice)};
}

Error too_many_bodies() {
  return {ErrorCode::kOverloaded, "the server holds too many request bodies; try again"};
}

constexpr std::size_t kMaxIdBytes = 128;
constexpr std::size_t kGeneratedIdBytes = 16;

bool is_id_character(char c) {
  return (c > 0 && std::isalnum(c) != 0) ||
         std::string_view("-_.:/+=").find(c) != std::string_view::npos;
}

// Keeps the client's X-Request-Id if it is safe to repeat in a header and a log, or makes a new id.
void choose_request_id(const Request& request, std::string& id) {
  id = request.header("X-Request-Id").value_or("").substr(0, kMaxIdBytes + 1);
  if (!id.empty() && id.size() <= kMaxIdBytes && std::ranges::all_of(id, is_id_character)) return;
  // Each thread counts from a random start.
  thread_local std::uint64_t next = random_number();
  std::uint64_t number = next++;
  id.resize(kGeneratedIdBytes);
  for (auto digit = id.rbegin(); digit != id.rend(); ++digit, number /= 16)
    *digit = std::string_view("0123456789abcdef")[number % 16];
}

}  // namespace

void Connection::on_read(std::size_t size) {
  reading_ = false;
  if (is_closed()) return;
  if (phase_ == Phase::kHead && !parser_.has_begun()) enter(Phase::kHead);
  if (phase_ == Phase::kBody) note_progress(size);
  input_.commit(size);
  if (size == 0) {
    input_ended_ = true;
    interrupt();
    if (phase_ == Phase::kHandling && is_read_only_ && !more_) probe_client();
  }
  advance();
}

// Processes input until it has to wait. A handler that responds at once re-enters this function.
void Connection::advance() {
  if (std::exchange(advancing_, true)) return;
  while (step()) {
  }
  advancing_ = false;
  read_more();
}

bool Connection::step() {
  if (phase_ == Phase::kBody && parser_.is_done()) {
    dispatch();
    return true;
  }
  const bool receiving = phase_ == Phase::kHead || phase_ == Phase::kBody;
  if (receiving && !input_.unread().empty() && parse()) return true;
  if (phase_ == Phase::kLingering) input_.consume(input_.unread().size());
  if (input_ended_ && (receiving || phase_ == Phase::kLingering)) close();
  return false;
}

// Returns false if it needs more input.
bool Connection::parse() {
  if (bytes_to_discard_ > 0) {
    const std::size_t dropped = std::min(bytes_to_discard_, input_.unread().size());
    input_.consume(dropped);
    bytes_to_discard_ -= dropped;
    return true;
  }
  if (phase_ == Phase::kBody && !claim_body()) {
    await_budget();
    return true;
  }
  const Result<std::size_t> taken = parser_.feed(input_.unread());
  if (!taken) {
    if (phase_ == Phase::kHead) begin_request();
    refuse(taken.error());
    return true;
  }
  input_.consume(*taken);
  if (phase_ == Phase::kHead && parser_.has_head()) {
    begin_body();
  } else if (parser_.request().body.size() > options().max_body_bytes) {
    refuse(body_too_large(options()));
  }
  return *taken > 0;
}

void Connection::begin_request() {
  choose_request_id(parser_.request(), info_.id);
  info_.began = now();
  info_.parked.reset();
  info_.route.reset();
  info_.caller.clear();
  info_.role = 0;
  info_.bypasses_connection_limit = false;
  info_.may_be_costly = false;
}

void Connection::begin_body() {
  framing_ = parser_.framing();
  begin_request();
  if (is_over_limit_) framing_.keep_alive = false;
  if (const auto& on_head = server_->handlers.on_head) {
    if (std::optional<Response> refusal = on_head(parser_.request(), info_))
      return refuse_before_body(*std::move(refusal));
  }
  if (is_over_limit_ && !info_.bypasses_connection_limit)
    return refuse({ErrorCode::kOverloaded, "the server has too many connections; try again"});
  if (framing_.body_size > options().max_body_bytes) return refuse(body_too_large(options()));
  if (framing_.expects_continue && !parser_.is_done()) {
    output_.head = kContinue;
    return send_then(Phase::kBody);
  }
  enter(Phase::kBody);
}

// A body with a Content-Length claims all its memory at once, so that half-received bodies cannot
// deadlock. It claims when its first byte arrives, so a head alone reserves nothing.
bool Connection::claim_body() {
  std::string& body = parser_.request().body;
  std::size_t step = kSmallBodyBytes;
  while (step < body.size()) step *= 4;
  const std::size_t size = framing_.body_size.value_or(std::min(step, options().max_body_bytes));
  if (size <= body_claim_.size()) return true;
  Budget& budget = size <= kSmallBodyBytes ? server_->small_bodies : server_->large_bodies;
  Budget::Claim claim = budget.try_claim(size, &body_claim_);
  if (!claim) return false;
  body_claim_ = std::move(claim);
  // A chunked body gets room for one more read, which may take it past the limit.
  body.reserve(framing_.body_size ? size : size + kBulkReadBytes);
  return true;
}

void Connection::await_budget() {
  if (server_->awaiting_budget >= kMaxAwaitingBudget)
    return refuse_before_body(server_->handlers.format_error(too_many_bodies()));
  ++server_->awaiting_budget;
  enter(Phase::kAwaitingBudget);
  retry_budget();
}

// Any thread may free memory. Polling is simpler than a notification, and waiting is rare.
void Connection::retry_budget() {
  timer_ = loop_->after(kBudgetRetry, [this] {
    const bool has_room = claim_body();
    if (!has_room && now() - waiting_since_ < options().budget_wait) return retry_budget();
    --server_->awaiting_budget;
    enter(Phase::kBody);
    if (!has_room) refuse_before_body(server_->handlers.format_error(too_many_bodies()));
    advance();
  });
}

void Connection::dispatch() {
  Request& request = parser_.request();
  body_claim_.shrink_to(request.body.size());
  phase_ = Phase::kHandling;
  is_head_ = request.method == "HEAD";
  is_read_only_ = is_head_ || request.method == "GET";
  if (!is_read_only_ || !info_.may_be_costly || has_probed_ || !socket_->has_input_ended())
    return handle();
  timer_ = loop_->after(kProbeTime, [this] {
    // An immediate response must not start the next request before handle() resets the parser.
    advancing_ = true;
    handle();
    advancing_ = false;
    advance();
  });
  probe_client();
}

void Connection::handle() {
  run([this](const Exchange& exchange) {
    server_->handlers.on_request(exchange, parser_.request());
  });
  parser_.begin_next();
}

// A read stays pending while a request is handled, in order to notice that the client has left.
void Connection::read_more() {
  if (reading_ || input_ended_ || is_closed()) return;
  const bool receiving = phase_ == Phase::kHead || phase_ == Phase::kBody;
  if (!receiving && input_.unread().size() >= kIdleBufferBytes) return;
  const bool bulk = phase_ == Phase::kLingering || bytes_to_discard_ > kIdleBufferBytes ||
                    (phase_ == Phase::kBody && body_claim_.size() > kIdleBufferBytes);
  reading_ = true;
  socket_->read(input_.prepare(bulk ? kBulkReadBytes : kIdleBufferBytes), shared_from_this());
}

void Connection::enter(Phase phase) {
  phase_ = phase;
  waiting_since_ = now();
  progress_bytes_ = 0;
}

void Connection::note_progress(std::size_t bytes) {
  progress_bytes_ += bytes;
  if (progress_bytes_ >= kProgressBytes) enter(phase_);
}

void Connection::check_timeouts(Instant time) {
  if (phase_ == Phase::kHandling || phase_ == Phase::kAwaitingBudget) return;
  const Duration waited = time - waiting_since_;
  const bool idle = phase_ == Phase::kHead && !parser_.has_begun();
  if (idle && waited > (stopping_ ? kStoppingGrace : options().idle_timeout)) return close_idle();
  if (stopping_ && phase_ == Phase::kLingering && waited > kStoppingGrace) return close();
  if (is_over_limit_ && waited > options().contended_timeout) return close();
  const bool blocks_others =
      waited > options().contended_timeout &&
      (phase_ == Phase::kBody ? body_claim_ : response_claim_).is_contended();
  if (!blocks_others && (idle || waited <= options().slow_timeout)) return;
  if (phase_ == Phase::kSending) return abort();
  if (!blocks_others) return close();
  refuse({ErrorCode::kOverloaded, "the request body came too slowly while others were waiting"});
  advance();
}

void Connection::stop() {
  stopping_ = true;
  interrupt();
}

void Connection::abort() {
  if (socket_) socket_->reset_connection();
  close();
}

void Connection::close() {
  if (is_closed()) return;
  // A handler may still hold the body. Its claim then ends with the last handle on the exchange.
  if (phase_ != Phase::kHandling) body_claim_ = {};
  if (parser_.has_begun() && !parser_.is_done()) parser_.begin_next();
  if (phase_ == Phase::kAwaitingBudget) --server_->awaiting_budget;
  is_abandoned_ = is_read_only_;
  phase_ = Phase::kClosed;
  input_ended_ = true;
  socket_.reset();
  --(is_over_limit_ ? server_->connections_over_limit : server_->connections);
  interrupt();
  timer_.reset();
  more_ = nullptr;
  output_.clear();
  response_claim_ = {};
}

}  // namespace orderbase::http
