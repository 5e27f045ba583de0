#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "base/expectations.h"
#include "http/client.h"
#include "http/server.h"

namespace orderbase::http {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

// A client that sends exactly the bytes that it is given.
class RawClient {
 public:
  struct Message {
    int status = 0;  // zero if the connection ended first
    std::string head;
    std::string body;
  };

  explicit RawClient(const net::Address& server);
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;
  ~RawClient();

  bool is_connected() const { return connected_; }
  bool send(std::string_view bytes) const;
  void end_output() const;

  // These block. The text includes `end`, unless the connection ended first.
  std::string receive_until(std::string_view end);
  Message receive();  // a response with a Content-Length, or without a body
  std::string receive_rest();
  bool was_reset() const { return was_reset_; }

 private:
  bool fill();

  int socket_;
  bool connected_ = false;
  bool was_reset_ = false;
  std::string received_;
};

std::string get(std::string_view target);
std::string post_head(std::string_view target, std::size_t body_size);

// A real server on a free port. By default it answers "<method> <target> <body>".
class ServerTest : public testing::Test {
 protected:
  using Handler = std::function<void(const Exchange&, Request&)>;

  static void echo(const Exchange& exchange, Request& request);

  // `special` handles the targets that begin with /special. Those that begin with /hold are left
  // unanswered, for the test to take.
  void start(Handler special = echo);
  Exchange take_held();
  static void answer(const Exchange& held, std::string body = "answered");
  const net::Address& address() const { return server_->address(); }
  Reply ask(std::string_view method, std::string_view target, std::string_view body = {}) const;

  ServerOptions options_{.address = {"127.0.0.1", 0}, .threads = 2};
  std::unique_ptr<Server> server_;

 private:
  void TearDown() override { server_.reset(); }

  std::mutex mutex_;
  std::vector<Exchange> held_;
};

}  // namespace orderbase::http
