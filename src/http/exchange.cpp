#include "http/exchange.h"

#include <utility>

#include "http/connection.h"

namespace orderbase::http {

bool Exchange::is_open() const {
  return connection_->is_handling(number_);
}

void Exchange::respond(Response response) const {
  if (is_open()) connection_->respond(std::move(response));
}

const RequestInfo& Exchange::info() const {
  return connection_->info();
}

void Exchange::park() const {
  if (is_open()) connection_->park();
}

void Exchange::post(Task task) const {
  connection_->loop().post([exchange = *this, task = std::move(task)] {
    if (exchange.is_open()) exchange.connection_->run(task);
  });
}

void Exchange::after(std::chrono::milliseconds delay, Task task) const {
  if (is_open()) connection_->after(delay, std::move(task));
}

void Exchange::on_interrupt(Task task) const {
  if (is_open()) connection_->on_interrupt(std::move(task));
}

bool Exchange::responses_are_backed_up() const {
  return connection_->responses_are_backed_up();
}

bool Exchange::is_abandoned() const {
  return connection_->is_abandoned();
}

bool Exchange::client_has_left() const {
  return connection_->client_has_left();
}

void Exchange::stream(Response start, Task more) const {
  if (is_open()) connection_->begin_stream(std::move(start), std::move(more));
}

void Exchange::send(std::string piece) const {
  if (is_open()) connection_->send_piece(std::move(piece));
}

void Exchange::finish() const {
  if (is_open()) connection_->finish_stream();
}

void Exchange::abort() const {
  if (is_open()) connection_->abort();
}

}  // namespace orderbase::http
