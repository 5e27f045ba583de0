#include <atomic>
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
  // A second connection would be dealt to the other thread.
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
  EXPECT_THAT(reply.error().message, HasSubstr(options_.address.url()));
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
