#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "net/address.h"
#include "net/tls.h"

// The parts of Asio that the server needs, behind interfaces that keep its headers out of other
// files. Each object must be used and destroyed on its loop's thread, unless it says otherwise.
namespace orderbase::http {

using Instant = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

inline Instant now() {
  return std::chrono::steady_clock::now();
}

// Destroying it closes the connection. Events that were pending may still arrive.
class Socket {
 public:
  class Events {
   public:
    virtual ~Events() = default;
    virtual void on_read(std::size_t size) = 0;  // zero at the end of the input
    virtual void on_writable() = 0;
    virtual void on_broken() = 0;
  };

  virtual ~Socket() = default;

  virtual std::string peer() const = 0;  // its IP address
  virtual void read(std::span<char> buffer, std::shared_ptr<Events> events) = 0;
  virtual void await_writable(std::shared_ptr<Events> events) = 0;
  // Calls on_broken() when the other side resets the connection.
  virtual void await_reset(std::shared_ptr<Events> events) = 0;
  // Whether the peer has closed its sending side. It costs a system call.
  virtual bool has_input_ended() = 0;
  // Writes without blocking. Returns the number of bytes written, or nothing if the socket failed.
  virtual std::optional<std::size_t> send(std::string_view first, std::string_view second) = 0;
  virtual void end_output() = 0;
  // Closes the socket with a TCP reset, which the peer sees as a failure.
  virtual void reset_connection() = 0;
};

// Destroying it cancels the call.
class Timer {
 public:
  virtual ~Timer() = default;
};

class EventLoop;

class Listener {
 public:
  using Accepted = std::function<void(std::shared_ptr<Socket>)>;

  virtual ~Listener() = default;

  virtual net::Address address() const = 0;
  // Accepts one connection for the loop `owner`. `accepted` gets null if that failed, as when the
  // process has no file descriptor left or the listener is destroyed.
  virtual void accept(EventLoop& owner, Accepted accepted) = 0;
  // Applies to the connections that are accepted from now on.
  virtual void use_tls(net::TlsContext::Shared context) = 0;
};

class EventLoop {
 public:
  using Task = std::function<void()>;

  static std::shared_ptr<EventLoop> create();
  virtual ~EventLoop() = default;

  // Runs the loop on the calling thread, until finish() was called and no socket or timer waits.
  virtual void run() = 0;
  virtual void finish() = 0;

  // Safe from any thread. Tasks run in order; after finish() they are dropped.
  virtual void post(Task task) = 0;
  virtual std::unique_ptr<Timer> after(Duration delay, Task task) = 0;
  virtual Result<std::unique_ptr<Listener>> listen(const net::Address& address) = 0;
};

}  // namespace orderbase::http
