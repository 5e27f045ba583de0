#include <optional>
#include <string>

#include <gmock/gmock.h>

#include "http/fixture.h"
#include "http/wire.h"

namespace orderbase::http {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr std::string_view kChunkedHead = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";

// The budget holds one body of the largest size, besides the share for small ones.
class ConcurrentLimits : public ServerTest {
 protected:
  ConcurrentLimits() {
    options_.max_body_bytes = kMiB;
    options_.body_budget_bytes = kMiB;
    options_.response_budget_bytes = kMiB;
    options_.contended_timeout = 1h;
  }

  static void send_huge(const Exchange& exchange, Request& /*request*/) {
    exchange.respond({.body = std::string(32 * kMiB, 'x')});
  }

  const std::string largest_ = std::string(kMiB, 'x');
};

TEST_F(ConcurrentLimits, BodyMayReachTheLimitButNotPassIt) {
  options_.body_limit_advice = "; buy more";
  start();
  EXPECT_EQ(ask("POST", "/", largest_).status, 200);
  const Reply refusal = ask("POST", "/", largest_ + 'x');
  EXPECT_EQ(refusal.status, 413);
  EXPECT_THAT(refusal.body, HasSubstr("1048576 bytes; buy more"));
}

TEST_F(ConcurrentLimits, ChunkedBodyMayReachTheLimitButNotPassIt) {
  start();
  RawClient client(address());
  const std::string full = std::string(kChunkedHead) + "100000\r\n" + largest_ + "\r\n";
  client.send(full + "0\r\n\r\n");
  EXPECT_EQ(client.receive().status, 200);
  client.send(full + "1\r\nx\r\n0\r\n\r\n");
  EXPECT_EQ(client.receive().status, 413);
}

TEST_F(ConcurrentLimits, OversizedBodyIsRefusedBeforeItIsSent) {
  start();
  RawClient client(address());
  client.send("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 99999999999\r\n\r\n");
  EXPECT_EQ(client.receive().status, 413);
}

TEST_F(ConcurrentLimits, RefusalReachesAClientThatSendsEverythingFirst) {
  start();
  RawClient client(address());
  EXPECT_TRUE(client.send(post_head("/", 40 * kMiB) + std::string(40 * kMiB, 'x')));
  EXPECT_EQ(client.receive().status, 413);
}

TEST_F(ConcurrentLimits, HeadMayReachTheLimitButNotPassIt) {
  start();
  RawClient client(address());
  const std::string target = '/' + std::string(kMaxHeadBytes - get("/").size(), 'a');
  client.send(get(target));
  EXPECT_EQ(client.receive().status, 200);
  client.send(get(target + 'a'));
  EXPECT_EQ(client.receive().status, 413);
}

TEST_F(ConcurrentLimits, EndlessHeadersAndTrailersAreRefused) {
  start();
  std::string lines;
  while (lines.size() < 4 * kMaxHeadBytes) lines += "A: b\r\n";
  for (const std::string& endless :
       {"GET / HTTP/1.1\r\n" + lines, std::string(kChunkedHead) + "0\r\n" + lines,
        std::string(kChunkedHead) + "1;" + largest_}) {
    RawClient client(address());
    client.send(endless);
    EXPECT_EQ(client.receive().status, 413);
  }
}

TEST_F(ConcurrentLimits, BodyHoldsItsBudgetUntilItIsAnswered) {
  options_.budget_wait = 20ms;
  start();
  RawClient holder(address());
  holder.send(post_head("/hold", kMiB) + largest_);
  const Exchange held = take_held();
  EXPECT_THAT(ask("POST", "/", largest_).body, HasSubstr("overloaded"));
  EXPECT_EQ(ask("POST", "/", "small").status, 200);
  answer(held);
  EXPECT_EQ(holder.receive().status, 200);
  EXPECT_EQ(ask("POST", "/", largest_).status, 200);
}

TEST_F(ConcurrentLimits, BodyOfAClientThatLeftCountsWhileAHandlerHasIt) {
  options_.budget_wait = 20ms;
  start();
  RawClient(address()).send(post_head("/hold", kMiB) + largest_);
  std::optional<Exchange> held = take_held();
  held->post([](const Exchange& open) { open.abort(); });
  EXPECT_EQ(ask("POST", "/", largest_).status, 503);
  held.reset();
  EXPECT_TRUE(eventually([&] { return ask("POST", "/", largest_).status == 200; }));
}

TEST_F(ConcurrentLimits, WaitingBodyGoesOnWhenThereIsRoom) {
  options_.budget_wait = 1h;
  start();
  RawClient holder(address());
  holder.send(post_head("/hold", kMiB) + largest_);
  const Exchange held = take_held();
  RawClient waiter(address());
  waiter.send(post_head("/", kMiB) + largest_.substr(0, kKiB));
  EXPECT_EQ(ask("GET", "/").status, 200);
  answer(held);
  waiter.send(largest_.substr(kKiB));
  EXPECT_EQ(waiter.receive().status, 200);
}

TEST_F(ConcurrentLimits, AnnouncingABodyClaimsNothing) {
  options_.budget_wait = 0ms;
  start();
  RawClient announcer(address());
  announcer.send("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1048576\r\n\r\n");
  ASSERT_EQ(announcer.receive().status, 100);
  EXPECT_EQ(ask("POST", "/", largest_).status, 200);
}

TEST_F(ConcurrentLimits, StalledBodyGivesWayToOneThatWaits) {
  options_.threads = 1;
  options_.contended_timeout = 200ms;
  options_.budget_wait = 1h;
  start();
  RawClient stalled(address());
  stalled.send(get("/") + post_head("/", kMiB) + 'x');
  ASSERT_EQ(stalled.receive().status, 200);
  EXPECT_EQ(ask("POST", "/", largest_).status, 200);
  EXPECT_THAT(stalled.receive().body, HasSubstr("too slowly"));
}

TEST_F(ConcurrentLimits, UnsentResponsesShutOutLargeReadsOnly) {
  start(send_huge);
  RawClient slow_reader(address());
  slow_reader.send(get("/special"));
  slow_reader.receive_until("\r\n\r\n");
  EXPECT_THAT(ask("GET", "/special").body, HasSubstr("overloaded"));
  EXPECT_EQ(ask("GET", "/").status, 200);
  EXPECT_EQ(ask("POST", "/special").body.size(), 32 * kMiB);
}

TEST_F(ConcurrentLimits, StalledReaderGivesWayToOthers) {
  options_.contended_timeout = 500ms;
  start([](const Exchange& exchange, Request& request) {
    exchange.respond({.body = std::string(request.target == "/special" ? 32 * kMiB : kMiB, 'x')});
  });
  RawClient slow_reader(address());
  slow_reader.send(get("/special"));
  slow_reader.receive_until("\r\n\r\n");
  EXPECT_TRUE(eventually([&] { return ask("GET", "/special/smaller").status == 200; }));
  EXPECT_LT(slow_reader.receive_rest().size(), 32 * kMiB);
}

TEST_F(ConcurrentLimits, SlowAndIdleClientsAreDroppedButNotWaitingOnes) {
  options_.idle_timeout = 500ms;
  options_.slow_timeout = 300ms;
  start();
  RawClient waiting(address());
  waiting.send(get("/hold"));
  const Exchange held = take_held();
  RawClient idle(address());
  RawClient slow_head(address());
  slow_head.send("GET / HT");
  RawClient slow_body(address());
  slow_body.send(post_head("/", 2) + 'x');
  for (RawClient* client : {&idle, &slow_head, &slow_body}) EXPECT_EQ(client->receive_rest(), "");
  answer(held);
  EXPECT_EQ(waiting.receive().status, 200);
}

TEST_F(ConcurrentLimits, ConnectionJustPastTheLimitIsToldSo) {
  options_.max_connections = 8;
  start();
  std::vector<Client> served;
  while (served.size() < 8)
    EXPECT_EQ(served.emplace_back(address()).request("GET", "/").value().status, 200);
  for (int turn = 0; turn < 3; ++turn)
    EXPECT_EQ(Client(address()).request("GET", "/").value().status, 503);
  EXPECT_EQ(served.front().request("GET", "/").value().status, 200);
}

TEST_F(ConcurrentLimits, ConnectionFarPastTheLimitWaitsItsTurn) {
  options_.max_connections = 1;
  start();
  std::optional<RawClient> first(std::in_place, address());
  const Result<Reply> unheard = Client(address(), {.silence = 200ms}).request("GET", "/");
  EXPECT_FALSE(unheard);
  first.reset();
  EXPECT_EQ(ask("GET", "/").status, 200);
}

}  // namespace
}  // namespace orderbase::http
