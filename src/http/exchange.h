#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "http/message.h"

namespace orderbase::http {

class Connection;

// A handle on one request, to be answered at once or later. It may be copied and destroyed on any
// thread, also after the server; unless it says otherwise, a call is for the connection's thread.
//
// The exchange is over when it has been answered or its connection has closed. From then on these
// calls do nothing, and the tasks that it was given are destroyed without being run.
class Exchange {
 public:
  // Runs on the connection's thread.
  using Task = std::function<void(const Exchange&)>;

  void respond(Response response) const;

  // Valid until the handler returns, and after that for as long as the exchange is open.
  const Visit& visit() const;
  // From now on the request waits on purpose, and is not slow for that. after() implies it.
  void park() const;

  // Safe from any thread at any time.
  void post(Task task) const;
  // Whether the server holds more unsent responses than it should. Safe from any thread too.
  bool responses_are_backed_up() const;
  // Whether the request only reads and its client has gone, so that work for it is wasted. Safe
  // from any thread too.
  bool is_abandoned() const;
  // There is one timer: a second call replaces the first.
  void after(std::chrono::milliseconds delay, Task task) const;
  // Runs `task` once, perhaps before returning, when the client has left or the server is
  // stopping: the moment to give up waiting. An answer is still sent if that is possible, since a
  // client that has only closed its sending side looks like one that left.
  void on_interrupt(Task task) const;
  bool client_has_left() const;

  // Starts a response of unknown length. Whenever all that was given has been sent, `more` runs,
  // and leads to one call of the three below, at once or later. A slow client thus slows the
  // source.
  void stream(Response start, Task more) const;
  void send(std::string piece) const;
  void finish() const;
  // Breaks the connection, so that the client cannot take what it has for the whole.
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
