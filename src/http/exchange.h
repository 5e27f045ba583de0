#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "http/message.h"

namespace orderbase::http {

class Connection;

// A handle on one request, which may be answered at once or later. It may be copied and destroyed
// on any thread, even after the server has stopped. Its methods must be called on the connection's
// thread unless they say otherwise.
//
// The exchange ends when it is answered or its connection closes. After that its methods do
// nothing, and its pending tasks are destroyed without being run.
class Exchange {
 public:
  // Runs on the connection's thread.
  using Task = std::function<void(const Exchange&)>;

  void respond(Response response) const;

  // Valid until the handler returns, and after that for as long as the exchange is open.
  const RequestInfo& info() const;
  // Marks the request as waiting on purpose, so that the time from now on is not counted as
  // latency. after() does this too.
  void park() const;

  // Runs `task` on the connection's thread. Safe from any thread at any time.
  void post(Task task) const;
  // Whether unsent responses exceed their budget. Safe from any thread.
  bool responses_are_backed_up() const;
  // Whether the request is a read whose client has gone, so that its work can be skipped. Safe from
  // any thread.
  bool is_abandoned() const;
  // Runs `task` after `delay`. A second call replaces the first.
  void after(std::chrono::milliseconds delay, Task task) const;
  // Runs `task` once, perhaps before returning, when the client has left or the server is stopping.
  // The handler should then stop waiting. Its response is still sent if possible, because a client
  // that has only closed its sending side looks like one that has left.
  void on_interrupt(Task task) const;
  bool client_has_left() const;

  // Starts a response of unknown length. `more` runs each time the output has been sent, and must
  // lead to one call of send(), finish() or abort(), at once or later. So a slow client slows the
  // source of the data.
  void stream(Response start, Task more) const;
  void send(std::string piece) const;
  void finish() const;
  // Resets the connection, so that the client cannot mistake a partial response for a whole one.
  void abort() const;

 private:
  friend class Connection;
  Exchange(std::shared_ptr<Connection> connection, std::uint64_t number)
      : connection_(std::move(connection)), number_(number) {}

  bool is_open() const;

  std::shared_ptr<Connection> connection_;
  std::uint64_t number_;
};

}  // namespace orderbase::http
