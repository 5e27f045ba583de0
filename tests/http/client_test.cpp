#include <atomic>
#include <cstdlib>
#include <stop_token>
#include <thread>

#include <gmock/gmock.h>

#include "http/fixture.h"

namespace orderbase::http {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using HttpClient = ServerTest;

ErrorCode code_of(const Result<Reply>& reply) {
  return reply ? ErrorCode::kUnsupported : reply.error().code;
}

TEST_F(HttpClient, KeepsItsConnection) {
  start([](const Exchange& exchange, Request&) {
    exchange.respond({.body = testing::PrintToString(std::this_thread::get_id())});
  });
  // A second connection would be assigned to the other thread.
  Client client(address());
  const std::string first = client.request("GET", "/special").value().body;
  EXPECT_EQ(client.request("GET", "/special").value().body, first);
}

TEST_F(HttpClient, KnowsThatNothingWasSentWithoutAServerAndReconnects) {
  start();
  options_.address = address();
  Client client(address());
  ASSERT_TRUE(client.request("GET", "/"));
  server_.reset();
  const Result<Reply> reply = client.request("POST", "/", "x");
  ASSERT_EQ(code_of(reply), ErrorCode::kUnavailable);
  EXPECT_THAT(reply.error().message, HasSubstr(options_.address.url() + ": Connection refused"));
  start();
  EXPECT_EQ(client.request("POST", "/", "x").value().body, "POST / x");
}

TEST_F(HttpClient, DoesNotResendWhenAReplyIsLost) {
  std::atomic<int> received = 0;
  start([&](const Exchange& exchange, Request&) {
    ++received;
    exchange.abort();
  });
  EXPECT_EQ(code_of(Client(address()).request("POST", "/special", "x")),
            ErrorCode::kOutcomeUnknown);
  EXPECT_EQ(received, 1);
  server_->stop();  // its handler uses this test's variables
}

TEST_F(HttpClient, DoesNotResendWhenAReusedConnectionBreaks) {
  std::atomic<int> received = 0;
  start([&](const Exchange& exchange, Request&) {
    ++received;
    exchange.abort();
  });
  Client client(address());
  for (const char* body : {"", "x"}) {
    ASSERT_TRUE(client.request("GET", "/"));
    EXPECT_EQ(code_of(client.request("POST", "/special", body)), ErrorCode::kOutcomeUnknown);
    EXPECT_EQ(received.exchange(0), 1);
  }
  server_->stop();  // its handler uses this test's variables
}

TEST_F(HttpClient, SendsTheTargetAndTheHeadersAsGiven) {
  start([](const Exchange& exchange, Request& request) {
    exchange.respond({.body = request.fields});
  });
  EXPECT_EQ(ask("GET", "/a/../b/.?c=张#d").body, "GET /a/../b/.?c=张#d ");
  Client client(address());
  client.set_headers("A: 1\r\nB: 2\r\n");
  EXPECT_EQ(client.request("POST", "/special", std::string(2 * kMiB, 'x')).value().body,
            "Host:" + address().to_string() + "\nA:1\nB:2\nContent-Length:2097152\n");
}

TEST_F(HttpClient, FollowsNoRedirect) {
  start([](const Exchange& exchange, Request&) {
    exchange.respond({.status = 307, .headers = {{"Location", "/elsewhere"}}});
  });
  EXPECT_EQ(ask("GET", "/special").status, 307);
}

TEST_F(HttpClient, IgnoresAProxyInTheEnvironment) {
  start();
  const auto as_proxy = [](const Exchange& exchange, Request&) {
    exchange.respond({.body = "proxy"});
  };
  const std::unique_ptr<Server> proxy = Server::start(options_, {as_proxy}).value();
  for (const char* name : {"no_proxy", "NO_PROXY"}) unsetenv(name);
  setenv("http_proxy", proxy->address().url().c_str(), 1);
  EXPECT_EQ(ask("GET", "/").body, "GET / ");
  unsetenv("http_proxy");
}

TEST_F(HttpClient, SendsNothingWhenAlreadyStopped) {
  start();
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(code_of(Client(address()).request("POST", "/", "x", stop.get_token())),
            ErrorCode::kUnavailable);
}

TEST_F(HttpClient, GivesUpOnASilentServerAndIgnoresItsLateReply) {
  start();
  Client client(address(), {.silence = 500ms});
  EXPECT_EQ(code_of(client.request("POST", "/hold")), ErrorCode::kOutcomeUnknown);
  answer(take_held(), "late");
  EXPECT_EQ(client.request("GET", "/next").value().body, "GET /next ");
}

TEST_F(HttpClient, HangsUpWhenStopped) {
  start();
  const std::stop_source stop;
  const std::jthread stopper([&] {
    const Exchange held = take_held();
    stop.request_stop();
    held.post([](const Exchange& open) {
      open.on_interrupt([](const Exchange& left) { left.abort(); });
    });
  });
  Client client(address(), {.silence = std::nullopt});
  EXPECT_EQ(code_of(client.request("POST", "/hold", "", stop.get_token())),
            ErrorCode::kOutcomeUnknown);
}

TEST_F(HttpClient, ReadsARefusalThatComesBeforeItHasSentEverything) {
  options_.max_body_bytes = kKiB;
  start();
  Client client(address());
  EXPECT_EQ(client.request("POST", "/", std::string(32 * kMiB, 'x')).value().status, 413);
  EXPECT_EQ(client.request("POST", "/", "x").value().status, 200);
}

}  // namespace
}  // namespace orderbase::http
