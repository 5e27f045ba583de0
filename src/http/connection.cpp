#include "http/connection.h"

#include <algorithm>

#include <fmt/format.h>

#include "http/request_id.h"

namespace orderbase::http {
namespace {

using std::chrono::milliseconds;

// A transfer's timeout starts again whenever this much has moved, so a trickle does not hold it
// off.
constexpr std::size_t kStrideBytes = std::size_t{256} << 10;
constexpr std::size_t kBulkReadBytes = std::size_t{64} << 10;
constexpr std::size_t kMaxAwaitingBudget = 64;  // further bodies are refused at once
constexpr milliseconds kBudgetRetry{5};
// A client that was just answered may have its next request on the way. Answering that one too,
// with "Connection: close", saves it from wondering whether it was carried out.
constexpr milliseconds kStoppingGrace{50};
constexpr milliseconds kProbeTime{100};  // for a reset to come back

Error body_too_large(const ServerOptions& options) {
  return {ErrorCode::kTooLarge, fmt::format("the request body is larger than {} bytes{}",
                                            options.max_body_bytes, options.body_limit_advice)};
}

Error too_many_bodies() {
  return {ErrorCode::kOverloaded, "the server holds too many request bodies; try again"};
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

// Does all that can be done without waiting. A handler that answers at once comes back here.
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

// False if it needs more input.
bool Connection::parse() {
  if (unwanted_bytes_ > 0) {
    const std::size_t dropped = std::min(unwanted_bytes_, input_.unread().size());
    input_.consume(dropped);
    unwanted_bytes_ -= dropped;
    return true;
  }
  if (phase_ == Phase::kBody && !claim_body()) {
    await_budget();
    return true;
  }
  const Result<std::size_t> taken = parser_.feed(input_.unread());
  if (!taken) {
    if (phase_ == Phase::kHead) begin_visit();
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

void Connection::begin_visit() {
  choose_request_id(parser_.request(), visit_.id);
  visit_.began = now();
  visit_.parked.reset();
  visit_.route.reset();
  visit_.caller.clear();
  visit_.rank = 0;
  visit_.is_urgent = false;
  visit_.may_be_costly = false;
}

void Connection::begin_body() {
  framing_ = parser_.framing();
  begin_visit();
  if (is_surplus_) framing_.keep_alive = false;
  if (const auto& screen = commons_->handlers.screen) {
    if (std::optional<Response> refusal = screen(parser_.request(), visit_))
      return turn_away(*std::move(refusal));
  }
  if (is_surplus_ && !visit_.is_urgent)
    return refuse({ErrorCode::kOverloaded, "the server has too many connections; try again"});
  if (framing_.body_size > options().max_body_bytes) return refuse(body_too_large(options()));
  if (framing_.expects_continue && !parser_.is_done()) {
    output_.head = kContinue;
    return send_then(Phase::kBody);
  }
  enter(Phase::kBody);
}

// A body of a stated size claims all of it at once, so half-received ones never wait for each
// other. It does so only when it begins to arrive: announcing one takes nothing from anybody.
bool Connection::claim_body() {
  std::string& body = parser_.request().body;
  std::size_t step = kSmallBodyBytes;
  while (step < body.size()) step *= 4;
  const std::size_t size = framing_.body_size.value_or(std::min(step, options().max_body_bytes));
  if (size <= body_claim_.size()) return true;
  Budget& budget = size <= kSmallBodyBytes ? commons_->small_bodies : commons_->large_bodies;
  Budget::Claim claim = budget.try_claim(size, &body_claim_);
  if (!claim) return false;
  body_claim_ = std::move(claim);
  // One read more, for the chunk that shows a body to be too large.
  body.reserve(framing_.body_size ? size : size + kBulkReadBytes);
  return true;
}

void Connection::await_budget() {
  if (commons_->awaiting_budget >= kMaxAwaitingBudget)
    return turn_away(commons_->handlers.refusal(too_many_bodies()));
  ++commons_->awaiting_budget;
  enter(Phase::kAwaitingBudget);
  retry_budget();
}

// Room appears on any thread. Asking again is simpler than being told, and this is rare.
void Connection::retry_budget() {
  timer_ = loop_->after(kBudgetRetry, [this] {
    const bool has_room = claim_body();
    if (!has_room && now() - waiting_since_ < options().budget_wait) return retry_budget();
    --commons_->awaiting_budget;
    enter(Phase::kBody);
    if (!has_room) turn_away(commons_->handlers.refusal(too_many_bodies()));
    advance();
  });
}

void Connection::dispatch() {
  Request& request = parser_.request();
  body_claim_.shrink_to(request.body.size());
  phase_ = Phase::kHandling;
  is_head_ = request.method == "HEAD";
  is_read_only_ = is_head_ || request.method == "GET";
  if (!is_read_only_ || !visit_.may_be_costly || has_probed_ || !socket_->has_input_ended())
    return handle();
  timer_ = loop_->after(kProbeTime, [this] {
    // An answer at once must not start on the next request before the parser has let go of this.
    advancing_ = true;
    handle();
    advancing_ = false;
    advance();
  });
  probe_client();
}

void Connection::handle() {
  run([this](const Exchange& exchange) {
    commons_->handlers.request(exchange, parser_.request());
  });
  parser_.begin_next();
}

// A read is also pending while a request is handled: that is how a client's leaving is noticed.
void Connection::read_more() {
  if (reading_ || input_ended_ || is_closed()) return;
  const bool receiving = phase_ == Phase::kHead || phase_ == Phase::kBody;
  if (!receiving && input_.unread().size() >= kIdleBufferBytes) return;
  const bool bulk = phase_ == Phase::kLingering || unwanted_bytes_ > kIdleBufferBytes ||
                    (phase_ == Phase::kBody && body_claim_.size() > kIdleBufferBytes);
  reading_ = true;
  socket_->read(input_.prepare(bulk ? kBulkReadBytes : kIdleBufferBytes), shared_from_this());
}

void Connection::enter(Phase phase) {
  phase_ = phase;
  waiting_since_ = now();
  stride_bytes_ = 0;
}

void Connection::note_progress(std::size_t bytes) {
  stride_bytes_ += bytes;
  if (stride_bytes_ >= kStrideBytes) enter(phase_);
}

void Connection::check_timeouts(Instant time) {
  if (phase_ == Phase::kHandling || phase_ == Phase::kAwaitingBudget) return;
  const Duration waited = time - waiting_since_;
  const bool idle = phase_ == Phase::kHead && !parser_.has_begun();
  if (stopping_ && (idle || phase_ == Phase::kLingering) && waited > kStoppingGrace) return close();
  if (is_surplus_ && waited > options().crowded_timeout) return close();
  const bool crowds_others = waited > options().crowded_timeout &&
                             (phase_ == Phase::kBody ? body_claim_ : response_claim_).is_wanted();
  if (!crowds_others && waited <= (idle ? options().idle_timeout : options().slow_timeout)) return;
  if (phase_ == Phase::kSending) return abort();
  if (!crowds_others) return close();
  refuse({ErrorCode::kOverloaded, "the request body came too slowly while others were waiting"});
  advance();
}

void Connection::stop() {
  stopping_ = true;
  interrupt();
}

void Connection::abort() {
  if (socket_) socket_->break_off();
  close();
}

void Connection::close() {
  if (is_closed()) return;
  // A handler may still hold the body. Its claim then ends with the last handle on the exchange.
  if (phase_ != Phase::kHandling) body_claim_ = {};
  if (parser_.has_begun() && !parser_.is_done()) parser_.begin_next();
  if (phase_ == Phase::kAwaitingBudget) --commons_->awaiting_budget;
  is_abandoned_ = is_read_only_;
  phase_ = Phase::kClosed;
  input_ended_ = true;
  socket_.reset();
  --(is_surplus_ ? commons_->surplus_connections : commons_->connections);
  interrupt();
  timer_.reset();
  more_ = nullptr;
  output_.clear();
  response_claim_ = {};
}

}  // namespace orderbase::http
