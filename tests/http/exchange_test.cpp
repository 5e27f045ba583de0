#include <atomic>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

#include "http/fixture.h"

namespace orderbase::http {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using ConcurrentExchanges = ServerTest;
using ConcurrentStreams = ServerTest;
using ConcurrentStopping = ServerTest;

Exchange::Task answer_with(const std::string& body) {
  return [body](const Exchange& exchange) { exchange.respond({.body = body}); };
}

TEST_F(ConcurrentExchanges, TimerAnswersLater) {
  start([](const Exchange& exchange, Request&) {
    exchange.after(1ms, answer_with("replaced"));
    exchange.after(5ms, answer_with("timer"));
  });
  EXPECT_EQ(ask("GET", "/special").body, "timer");
}

TEST_F(ConcurrentExchanges, StaleHandleCannotAnswerTheNextRequest) {
  start();
  RawClient client(address());
  client.send(get("/hold") + get("/hold"));
  const Exchange first = take_held();
  answer(first, "first");
  const Exchange second = take_held();
  second.post([first](const Exchange&) { first.respond({.body = "stale"}); });
  answer(first, "stale");
  answer(second, "second");
  EXPECT_EQ(client.receive().body, "first");
  EXPECT_EQ(client.receive().body, "second");
}

TEST_F(ConcurrentExchanges, AnsweringDestroysItsTasks) {
  const auto token = std::make_shared<int>();
  start([&](const Exchange& exchange, Request&) {
    exchange.after(1h, [token](const Exchange&) {});
    exchange.on_interrupt([token](const Exchange&) {});
    exchange.post(answer_with("done"));
  });
  RawClient client(address());
  client.send(get("/special"));
  EXPECT_EQ(client.receive().body, "done");
  EXPECT_EQ(token.use_count(), 1);
  server_->stop();  // its handler uses this test's variables
}

TEST_F(ConcurrentExchanges, HandlerLearnsThatItsClientLeft) {
  std::promise<bool> left;
  start([&](const Exchange& exchange, Request&) {
    exchange.on_interrupt([&](const Exchange& open) {
      left.set_value(open.client_has_left());
      open.abort();
    });
  });
  RawClient(address()).send(get("/special"));
  EXPECT_TRUE(left.get_future().get());
  server_->stop();  // its handler uses this test's variables
}

TEST_F(ConcurrentExchanges, OnlyAReadWhoseClientHasGoneIsAbandoned) {
  options_.threads = 1;
  start();
  RawClient(address()).send(post_head("/hold", 0));
  const Exchange write = take_held();
  RawClient listener(address());
  listener.send(get("/hold"));
  listener.end_output();
  const Exchange awaited = take_held();
  RawClient(address()).send(get("/hold"));
  const Exchange read = take_held();
  eventually([&] { return read.is_abandoned(); });
  EXPECT_FALSE(write.is_abandoned());
  EXPECT_FALSE(awaited.is_abandoned());
  answer(awaited);
  EXPECT_EQ(listener.receive().body, "answered");
}

TEST_F(ConcurrentExchanges, CostlyReadIsBegunOnlyForAClientThatStillListens) {
  options_.threads = 1;
  std::promise<void> blocked;
  std::promise<void> released;
  std::vector<std::string> handled;
  start([&](const Exchange& exchange, Request& request) {
    handled.push_back(request.target);
    if (request.target == "/special") {
      blocked.set_value();
      released.get_future().wait();
    }
    echo(exchange, request);
  });
  RawClient blocker(address());
  blocker.send(get("/special"));
  blocked.get_future().wait();
  for (int i = 0; i < 20; ++i) RawClient(address()).send(get("/special/gone?costly"));
  RawClient listener(address());
  listener.send(get("/special/a?costly") + get("/special/b?costly"));
  listener.end_output();
  released.set_value();
  const RawClient::Message first = listener.receive();
  EXPECT_THAT(first.head, testing::StartsWith("HTTP/1.1 200 OK"));
  EXPECT_EQ(first.body, "GET /special/a?costly ");
  EXPECT_EQ(listener.receive().body, "GET /special/b?costly ");
  server_->stop();  // its handler uses this test's variables
  EXPECT_THAT(handled, testing::ElementsAre("/special", "/special/a?costly", "/special/b?costly"));
}

TEST_F(ConcurrentExchanges, ExceptionIsARefusalThatSaysWhetherAWriteMayHaveHappened) {
  start([](const Exchange&, Request&) { throw std::runtime_error("oops"); });
  EXPECT_EQ(ask("GET", "/special").body, "unavailable: the server failed: oops");
  EXPECT_EQ(ask("POST", "/special").body, "outcome_unknown: the server failed: oops");
}

void stream_three(const Exchange& exchange, Request& request) {
  const bool fails = request.target.ends_with("fails");
  exchange.stream({.body = "0"}, [fails, next = 1](const Exchange& open) mutable {
    if (next < 3) return open.send(std::to_string(next++));
    if (fails) return open.abort();
    open.finish();
  });
}

TEST_F(ConcurrentStreams, ComeInChunksAndKeepTheConnection) {
  start(stream_three);
  RawClient client(address());
  client.send(get("/special") + "HEAD /special HTTP/1.1\r\n\r\n" + get("/next"));
  EXPECT_THAT(client.receive().head, HasSubstr("Transfer-Encoding: chunked"));
  EXPECT_EQ(client.receive_until("0\r\n\r\n"), "1\r\n0\r\n1\r\n1\r\n1\r\n2\r\n0\r\n\r\n");
  EXPECT_THAT(client.receive().head, HasSubstr("Transfer-Encoding: chunked"));
  EXPECT_EQ(client.receive().body, "GET /next ");
  EXPECT_EQ(ask("GET", "/special").body, "012");
}

TEST_F(ConcurrentStreams, EndWithTheConnectionForHttp10) {
  start(stream_three);
  RawClient client(address());
  client.send("GET /special HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
  EXPECT_THAT(client.receive().head, HasSubstr("Connection: close"));
  EXPECT_EQ(client.receive_rest(), "012");
  EXPECT_FALSE(client.was_reset());
}

TEST_F(ConcurrentStreams, BreakVisibly) {
  start(stream_three);
  EXPECT_FALSE(Client(address()).request("GET", "/special/fails"));
  RawClient old(address());
  old.send("GET /special/fails HTTP/1.0\r\n\r\n");
  old.receive_rest();
  EXPECT_TRUE(old.was_reset());
}

TEST_F(ConcurrentStreams, AreMadeNoFasterThanTheyAreRead) {
  constexpr int kPieces = 48;
  std::atomic<int> made = 0;
  options_.threads = 1;
  start([&](const Exchange& exchange, Request&) {
    exchange.stream({}, [&](const Exchange& open) {
      if (made++ == kPieces) return open.finish();
      open.send(std::string(kMiB, 'x'));
    });
  });
  RawClient client(address());
  client.send("GET /special HTTP/1.0\r\n\r\n");
  client.receive();
  // Each is a turn of the loop, in which an unchecked stream would make another piece.
  for (int i = 0; i < kPieces; ++i) ask("GET", "/");
  EXPECT_LT(made, kPieces / 2);
  EXPECT_EQ(client.receive_rest().size(), kPieces * kMiB);
  server_->stop();  // its handler uses this test's variables
}

TEST_F(ConcurrentStopping, FinishesRequestsInFlight) {
  options_.stop_timeout = 1h;
  start();
  RawClient idle(address());
  RawClient busy(address());
  busy.send(get("/hold"));
  const Exchange held = take_held();
  const std::jthread stopper([&] { server_->stop(); });
  EXPECT_EQ(idle.receive_rest(), "");
  EXPECT_FALSE(RawClient(address()).is_connected());
  answer(held);
  const RawClient::Message reply = busy.receive();
  EXPECT_EQ(reply.body, "answered");
  EXPECT_THAT(reply.head, HasSubstr("Connection: close"));
}

TEST_F(ConcurrentStopping, TellsAnIdlePeerThatItsNextRequestIsNotDone) {
  start();
  RawClient peer(address());
  peer.send(get("/?peer"));
  ASSERT_EQ(peer.receive().status, 200);
  server_->stop();
  const RawClient::Message notice = peer.receive();
  EXPECT_THAT(notice.body, testing::StartsWith("unavailable"));
  EXPECT_THAT(notice.head, HasSubstr("Connection: close"));
}

TEST_F(ConcurrentStopping, InterruptsThoseThatWait) {
  options_.stop_timeout = 1h;
  std::promise<void> waiting;
  start([&](const Exchange& exchange, Request&) {
    exchange.on_interrupt([](const Exchange& open) {
      open.respond({.body = open.client_has_left() ? "left" : "stopping"});
    });
    waiting.set_value();
  });
  RawClient client(address());
  client.send(get("/special"));
  waiting.get_future().wait();
  server_->stop();
  EXPECT_EQ(client.receive().body, "stopping");
}

TEST_F(ConcurrentStopping, CutsOffAtTheDeadlineAndLeavesHandlesHarmless) {
  options_.stop_timeout = 20ms;
  start();
  RawClient client(address());
  client.send(get("/hold"));
  const Exchange held = take_held();
  server_.reset();
  EXPECT_EQ(client.receive_rest(), "");
  const auto token = std::make_shared<int>();
  held.post([token](const Exchange&) { ADD_FAILURE() << "ran after the stop"; });
  EXPECT_EQ(token.use_count(), 1);
}

}  // namespace
}  // namespace orderbase::http
