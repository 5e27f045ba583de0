#include <set>
#include <string>
#include <thread>

#include <gmock/gmock.h>

#include "http/fixture.h"
#include "http/wire.h"

namespace orderbase::http {
namespace {

using testing::HasSubstr;
using testing::Not;
using Protocol = ServerTest;

constexpr std::string_view kChunkedPost =
    "POST /c HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    "3;note=x\r\none\r\nA\r\n and two..\r\n0\r\nTrailer: t\r\n\r\n";

TEST(RequestParser, ReadsTheSameInPiecesOfAnySize) {
  for (std::size_t piece = 1; piece <= kChunkedPost.size(); ++piece) {
    RequestParser parser;
    std::size_t taken = 0;
    for (std::size_t arrived = 0; arrived < kChunkedPost.size();) {
      arrived = std::min(arrived + piece, kChunkedPost.size());
      for (std::size_t more = 1; more > 0 && taken < arrived; taken += more) {
        more = parser.feed(kChunkedPost.substr(taken, arrived - taken)).value();
      }
    }
    ASSERT_TRUE(parser.is_done()) << piece;
    EXPECT_EQ(parser.request().body, "one and two..");
    EXPECT_EQ(parser.request().header("transfer-ENCODING"), "chunked");
    EXPECT_EQ(parser.request().header("Transfer"), std::nullopt);
    EXPECT_EQ(parser.request().header("Trailer"), std::nullopt);
  }
}

TEST_F(Protocol, AnswersPipelinedRequestsInOrder) {
  start();
  RawClient client(address());
  std::string requests = get("/hold") + post_head("/b", 2) + "hi\r\n" + std::string(kChunkedPost);
  for (int i = 0; i < 500; ++i) requests += get("/" + std::to_string(i));
  client.send(requests);
  answer(take_held());
  EXPECT_EQ(client.receive().body, "answered");
  EXPECT_EQ(client.receive().body, "POST /b hi");
  EXPECT_EQ(client.receive().body, "POST /c one and two..");
  for (int i = 0; i < 500; ++i) ASSERT_EQ(client.receive().body, "GET /" + std::to_string(i) + " ");
}

TEST_F(Protocol, ReadsARequestThatComesAByteAtATime) {
  start();
  RawClient client(address());
  for (const char byte : post_head("/a", 3) + "abc") client.send({&byte, 1});
  EXPECT_EQ(client.receive().body, "POST /a abc");
}

TEST_F(Protocol, CarriesLargeBodiesBothWays) {
  start();
  std::string body;
  for (int i = 0; body.size() < 12 * kMiB; ++i) body += std::to_string(i);
  EXPECT_TRUE(ask("POST", "/", body).body == "POST / " + body);
}

TEST_F(Protocol, InvitesABodyThatWaitsToBeAsked) {
  start();
  RawClient client(address());
  client.send("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
  EXPECT_EQ(client.receive().status, 100);
  client.send("hi");
  EXPECT_EQ(client.receive().body, "POST / hi");
}

TEST_F(Protocol, LeavesOutTheBodyForHead) {
  start();
  RawClient client(address());
  client.send("HEAD /a HTTP/1.1\r\n\r\n" + get("/b"));
  EXPECT_THAT(client.receive_until("\r\n\r\n"), HasSubstr("Content-Length: 8\r\n"));
  EXPECT_EQ(client.receive_until("\r\n"), "HTTP/1.1 200 OK\r\n");
  EXPECT_EQ(ask("HEAD", "/a").body, "");
}

TEST_F(Protocol, ClosesAfterHttp10UnlessAskedNotTo) {
  start();
  RawClient client(address());
  client.send("GET /a HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET /b HTTP/1.0\r\n\r\n" +
              get("/c"));
  EXPECT_THAT(client.receive().head, HasSubstr("Connection: keep-alive"));
  EXPECT_THAT(client.receive().head, HasSubstr("Connection: close"));
  EXPECT_EQ(client.receive_rest(), "");
}

TEST_F(Protocol, AnswersAClientThatHasClosedItsSendingSide) {
  start();
  RawClient client(address());
  client.send(get("/hold") + get("/b"));
  client.end_output();
  answer(take_held());
  EXPECT_EQ(client.receive().body, "answered");
  EXPECT_EQ(client.receive().body, "GET /b ");
  EXPECT_EQ(client.receive_rest(), "");
}

TEST_F(Protocol, NeverHandlesHalfARequest) {
  start();
  RawClient client(address());
  client.send(post_head("/", 10) + "half");
  client.end_output();
  EXPECT_EQ(client.receive_rest(), "");
}

TEST_F(Protocol, RefusesMalformedRequestsAndCloses) {
  start();
  for (const std::string malformed : {
           "hello\r\n\r\n",
           "GET / HTTP/2.0\r\n\r\n",
           "GET /a b HTTP/1.1\r\n\r\n",
           "GET / HTTP/1.1\r\nNo colon\r\n\r\n",
           "POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
           "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
           "POST / HTTP/1.1\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
           "POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n",
           "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nxyz\r\n",
       }) {
    RawClient client(address());
    client.send(malformed + get("/next"));
    EXPECT_EQ(client.receive().status, 400) << malformed;
    EXPECT_EQ(client.receive_rest(), "") << malformed;
  }
}

TEST_F(Protocol, SpreadsConnectionsOverAllThreads) {
  start([](const Exchange& exchange, Request&) {
    exchange.respond({.body = testing::PrintToString(std::this_thread::get_id())});
  });
  std::set<std::string> threads;
  for (int i = 0; i < 4; ++i) threads.insert(ask("GET", "/special").body);
  EXPECT_EQ(threads.size(), 2U);
}

TEST_F(Protocol, SendsNoLengthWithNoContent) {
  start([](const Exchange& exchange, Request&) { exchange.respond({.status = 204}); });
  RawClient client(address());
  client.send(get("/special"));
  EXPECT_THAT(client.receive().head, AllOf(HasSubstr("204"), Not(HasSubstr("Content-"))));
}

TEST_F(Protocol, SaysWhenItsPortIsTaken) {
  start();
  options_.address = address();
  const auto second = Server::start(options_, {});
  ASSERT_FALSE(second);
  EXPECT_THAT(second.error().message, HasSubstr("cannot listen on " + address().to_string()));
}

}  // namespace
}  // namespace orderbase::http
