#include "client/server_list.h"

#include <atomic>
#include <memory>
#include <string>

#include <gmock/gmock.h>

#include "api/request/replies.h"
#include "client/connection_pool.h"
#include "http/server.h"

namespace orderbase::client {
namespace {

using testing::HasSubstr;

// A server that treats every request but a health check in one way, and counts them.
class ScriptedServer {
 public:
  explicit ScriptedServer(const http::Exchange::Task& on_request, bool answers_probes = true) {
    const auto handle = [=, this](const http::Exchange& exchange, http::Request& request) {
      if (request.target != "/healthz") {
        ++requests;
        return on_request(exchange);
      }
      ++probes;
      if (answers_probes) exchange.respond({});
    };
    server_ =
        http::Server::start({.address = {"127.0.0.1", 0}, .stop_timeout = {}}, {handle}).value();
    address = server_->address();
  }

  void stop() { server_.reset(); }

  net::Address address;
  std::atomic<int> requests = 0;
  std::atomic<int> probes = 0;

 private:
  std::unique_ptr<http::Server> server_;
};

void succeed(const http::Exchange& exchange) {
  exchange.respond({.body = "done"});
}

void lose_reply(const http::Exchange& exchange) {
  exchange.abort();
}

void stay_silent(const http::Exchange& /*exchange*/) {}

http::Exchange::Task refuse_with(ErrorCode code) {
  return [code](const http::Exchange& exchange) {
    exchange.respond(api::error_reply({code, "the server's own reason"}));
  };
}

Request post() {
  return {.method = "POST", .target = "/", .body = "x"};
}

TEST(ConcurrentServerList, SendsAgainOnlyWhatIsSafeToRepeat) {
  using enum Resend;
  struct Case {
    http::Exchange::Task failure;
    Resend resend;
    bool is_sent_again;
    bool moves_on;
  };
  int number = 0;
  for (const Case& one :
       {Case{lose_reply, kAlways, true, true}, Case{lose_reply, kIfNotDone, false, true},
        Case{lose_reply, kIfNotReceived, false, true},
        Case{refuse_with(ErrorCode::kOutcomeUnknown), kIfNotDone, false, true},
        Case{refuse_with(ErrorCode::kUnavailable), kIfNotDone, true, true},
        Case{refuse_with(ErrorCode::kUnavailable), kIfNotReceived, false, false},
        Case{refuse_with(ErrorCode::kOverloaded), kAlways, false, false},
        Case{refuse_with(ErrorCode::kNotFound), kAlways, false, false}}) {
    SCOPED_TRACE(number++);
    ScriptedServer first(one.failure);
    ScriptedServer second(succeed);
    ServerList list({first.address, second.address}, nullptr);
    EXPECT_EQ(list.send(post(), one.resend).server, one.is_sent_again ? 1U : 0U);
    EXPECT_EQ(second.requests, one.is_sent_again ? 1 : 0);
    EXPECT_EQ(list.send(post(), one.resend).server, one.moves_on ? 1U : 0U);
    EXPECT_EQ(first.requests, one.moves_on ? 1 : 2);
  }
}

TEST(ConcurrentServerList, GivesAServersReasonOrElseNamesAll) {
  ScriptedServer refusing(refuse_with(ErrorCode::kUnavailable));
  ScriptedServer gone(succeed);
  gone.stop();
  ServerList list({refusing.address, gone.address}, nullptr);
  EXPECT_THAT(list.send(post(), Resend::kIfNotDone).reply.value().body, HasSubstr("own reason"));
  EXPECT_EQ(refusing.requests, 1);
  refusing.stop();
  const Result<http::Reply> reply = list.send(post(), Resend::kIfNotReceived).reply;
  ASSERT_FALSE(reply);
  EXPECT_EQ(reply.error().code, ErrorCode::kUnavailable);
  EXPECT_THAT(reply.error().message,
              AllOf(HasSubstr(refusing.address.url()), HasSubstr(gone.address.url())));
}

TEST(ConcurrentServerList, DoesNotRepeatAStreamThatHasBegun) {
  std::atomic<bool> has_begun = false;
  ScriptedServer first([&](const http::Exchange& exchange) {
    exchange.stream({.body = "part"},
                    [&](const http::Exchange& open) { has_begun ? open.abort() : open.send(""); });
  });
  ScriptedServer second(succeed);
  const auto sink = [&](std::string_view /*piece*/) {
    has_begun = true;
    return Result<>();
  };
  ServerList list({first.address, second.address}, nullptr);
  EXPECT_FALSE(list.send({.method = "GET", .target = "/", .sink = sink}, Resend::kAlways).reply);
  EXPECT_EQ(second.requests, 0);
}

TEST(ConcurrentServerList, LeavesAServerThatAnswersNothing) {
  ScriptedServer paused(stay_silent, /*answers_probes=*/false);
  ScriptedServer second(succeed);
  ServerList list({paused.address, second.address}, nullptr);
  EXPECT_EQ(list.send(post(), Resend::kAlways).reply.value().body, "done");
}

TEST(ConcurrentServerList, EndsEveryRequestWhenStopped) {
  const std::stop_source stop;
  ScriptedServer server([&](const http::Exchange& /*exchange*/) { stop.request_stop(); });
  ServerList list({server.address}, nullptr);
  list.stop_on(stop.get_token());
  EXPECT_EQ(list.send(post(), Resend::kIfNotDone).reply.error().code, ErrorCode::kOutcomeUnknown);
  EXPECT_EQ(list.send(post(), Resend::kIfNotDone).reply.error().code, ErrorCode::kUnavailable);
}

TEST(ConcurrentConnectionPool, WaitsForASlowServerForAsLongAsTheReplyIsWanted) {
  ScriptedServer slow(stay_silent);
  Request request = post();
  request.is_wanted = [&] { return slow.probes < 3; };
  const Result<http::Reply> reply = ConnectionPool(slow.address, nullptr).send(request);
  EXPECT_EQ(reply.error().code, ErrorCode::kOutcomeUnknown);
  EXPECT_EQ(slow.probes, 3);
}

TEST(ConcurrentConnectionPool, GreetsOnceAndSendsNothingToAServerThatIgnoresIt) {
  Request request = post();
  request.greeting_headers = "A: 1\r\n";
  ScriptedServer awake(succeed);
  ConnectionPool pool(awake.address, nullptr);
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(pool.send(request));
  EXPECT_EQ(awake.probes, 1);

  ScriptedServer paused(stay_silent, /*answers_probes=*/false);
  request.is_wanted = [&] { return paused.probes == 0; };
  EXPECT_EQ(ConnectionPool(paused.address, nullptr).send(request).error().code,
            ErrorCode::kUnavailable);
  EXPECT_EQ(paused.requests, 0);
}

}  // namespace
}  // namespace orderbase::client
