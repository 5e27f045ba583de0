#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

#include "api/server.h"
#include "client/client.h"
#include "counters/counters.h"
#include "counters/embedded/open.h"
#include "http/server.h"
#include "store/embedded/open.h"
#include "store/maintenance.h"

namespace orderbase::client {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

CreateOrder create(std::string ref, std::int64_t amount = 10) {
  return {.ref = std::move(ref),
          .buyer = "ann/张",
          .seller = "shop",
          .symbol = "GBP",
          .amount = Decimal(amount),
          .status = "paid"};
}

template <typename T>
Error error_of(const Result<T>& result) {
  EXPECT_FALSE(result);
  return result ? Error{} : result.error();
}

// A client of a real server on a real store.
class ConcurrentRemoteStore : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    const auto database = embedded::open_database({.folder = folder_}).value();
    store_ = embedded::open_store({.folder = folder_}, database).value();
    counters_ = std::make_unique<counters::Counters>(
        counters::embedded::open_engine(database, {}).value(), counters::Options());
    server_ =
        api::Server::start(*store_, counters_.get(), nullptr, {.listen = "127.0.0.1:0"}).value();
    client_ = Client::connect(server_->url()).value();
  }

  void TearDown() override {
    server_.reset();
    counters_.reset();
    store_.reset();
    std::filesystem::remove_all(folder_);
  }

  std::string folder_ = testing::TempDir() + "orderbase-XXXXXX";
  std::unique_ptr<Store> store_;
  std::unique_ptr<counters::Counters> counters_;
  std::unique_ptr<api::Server> server_;
  std::unique_ptr<Client> client_;
};

TEST_F(ConcurrentRemoteStore, GivesAnOutcomeForEachCreate) {
  const auto outcomes =
      client_->write_and_wait({{create("a"), create("a"), create("a", 11)}}).value();
  ASSERT_EQ(outcomes.size(), 3U);
  const OrderId id = outcomes[0].value().id;
  EXPECT_EQ(outcomes[0].value().effect, Effect::kCreated);
  EXPECT_EQ(store_->get(id).value().ref, "a");
  EXPECT_EQ(outcomes[1].value().effect, Effect::kUnchanged);
  EXPECT_EQ(error_of(outcomes[2]).code, ErrorCode::kRefConflict);
  EXPECT_EQ(error_of(outcomes[2]).param, "ref");
  EXPECT_EQ(error_of(outcomes[2]).order_id, id);
}

TEST_F(ConcurrentRemoteStore, Mirrors) {
  CreateOrder first = create("a");
  first.on_conflict = OnConflict::kUpdate;
  first.updated_at = 1000;
  CreateOrder second = first;
  second.status = "shipped";
  EXPECT_EQ(client_->write_and_wait({{first, second}}).value().at(1).value().effect,
            Effect::kUpdated);
}

TEST_F(ConcurrentRemoteStore, FailsAnAtomicBatchWhole) {
  const BatchResult result = client_->write_and_wait({{create("a"), create("a", 11)}, true});
  EXPECT_EQ(error_of(result).param, "orders[1].ref");
  EXPECT_EQ(client_->verify({}).value().orders, 0U);
}

TEST_F(ConcurrentRemoteStore, RepeatsABatchByItsRef) {
  CreateOrder order = create("a");
  order.ref.reset();
  const Batch batch{.commands = {order}, .atomic = true, .ref = BatchRef{"b"}};
  EXPECT_EQ(client_->write_and_wait(batch).value().at(0).value().effect, Effect::kCreated);
  EXPECT_EQ(client_->write_and_wait(batch).value().at(0).value().effect, Effect::kUnchanged);
}

TEST_F(ConcurrentRemoteStore, ReadsThePolicyAndOverridesItsFloors) {
  ASSERT_TRUE(store_->change_policy(Rule{.name = "all", .prefix = "", .min_balance = Decimal()}));
  ASSERT_TRUE(store_->change_policy(CloseBooks{.before = 1000}));
  const std::shared_ptr<const Policy> policy = client_->policy().value();
  EXPECT_EQ(policy->limits_of("ann", "GBP").min_balance, Decimal());
  EXPECT_EQ(policy->closed_before(), 1000);

  CreateOrder forced = create("b");
  forced.overrides = true;
  const auto outcomes = client_->write_and_wait({{create("a"), forced}}).value();
  const Error refusal = error_of(outcomes.at(0));
  ASSERT_NE(refusal.details, nullptr);
  EXPECT_EQ(refusal.details->party, "ann/张");
  EXPECT_EQ(refusal.details->available, "0");
  EXPECT_TRUE(store_->get(outcomes.at(1).value().id).value().history.back().overrides);
}

TEST_F(ConcurrentRemoteStore, ReadsTheWholeLifecycle) {
  const Lifecycle defined =
      Lifecycle::define({{"open", false, {"sold", "lapsed"}}, {"sold", true}, {"lapsed"}}, "open",
                        "lapsed")
          .value();
  const auto server =
      api::Server::start(*store_, nullptr, nullptr, {.listen = "127.0.0.1:0", .lifecycle = defined})
          .value();
  const Lifecycle read = Client::connect(server->url()).value()->lifecycle().value();
  EXPECT_EQ(read.expired(), "lapsed");
  EXPECT_TRUE(read.allows("open", "sold"));
  EXPECT_TRUE(read.settles("sold"));
}

TEST_F(ConcurrentRemoteStore, RefusesWhatTheBatchRouteCannotCarry) {
  CreateOrder mirrored = create("b");
  mirrored.on_conflict = OnConflict::kUpdate;
  for (const Batch& batch : {Batch{{PatchOrder{}}}, Batch{{create("a"), mirrored}},
                             Batch{.commands = {create("a")}, .return_orders = true}}) {
    EXPECT_EQ(error_of(client_->write_and_wait(batch)).code, ErrorCode::kUnsupported);
  }
}

TEST_F(ConcurrentRemoteStore, ServesSeveralThreadsAndMaintains) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([this, thread] {
      for (int i = 0; i < 20; ++i) {
        EXPECT_TRUE(client_->write_and_wait({{create(std::to_string(thread * 100 + i))}}));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(client_->rebuild(std::nullopt, {}).value().orders, 80U);
  EXPECT_TRUE(client_->rebuild("ann/张", {}));
  const VerifyReport report = client_->verify({}).value();
  EXPECT_EQ(report.orders, 80U);
  EXPECT_EQ(report.differences, 0U);
}

TEST_F(ConcurrentRemoteStore, GetsTheBodyOrTheServersError) {
  ASSERT_TRUE(client_->write_and_wait({{create("a&b=c+d")}}));
  EXPECT_EQ(client_->get({"v1", "accounts", "ann/张", "balances"}).value(),
            R"({"data":[{"symbol":"GBP","balance":"-10","held":"0","available":"-10"}]})");
  EXPECT_THAT(client_->get({"v1", "orders"}, {{"ref", "a&b=c+d"}}).value(), HasSubstr("a&b=c+d"));
  const Error missing = error_of(client_->get({"v1", "orders", "1"}));
  EXPECT_EQ(missing.code, ErrorCode::kNotFound);
  EXPECT_EQ(missing.param, "");
}

TEST_F(ConcurrentRemoteStore, SaysHowToStartAServer) {
  const std::string url = server_->url();
  server_->stop();
  for (const Error& error :
       {error_of(Client::connect(url)), error_of(client_->write_and_wait({{create("a")}}))}) {
    EXPECT_EQ(error.code, ErrorCode::kUnavailable);
    EXPECT_THAT(error.message, AllOf(HasSubstr(url), HasSubstr("orderbase serve")));
  }
}

// A server that fails in the ways that a real one cannot be made to on demand.
class BrokenServer : public testing::Test {
 protected:
  std::unique_ptr<Client> connect(const http::Exchange::Task& on_post) {
    const auto handle = [on_post](const http::Exchange& exchange, http::Request& request) {
      if (request.method == "POST") return on_post(exchange);
      exchange.respond({});
    };
    server_ = http::Server::start({.address = {"127.0.0.1", 0}}, {handle}).value();
    return Client::connect(server_->address().url()).value();
  }

  std::unique_ptr<http::Server> server_;
};

TEST_F(BrokenServer, LostOrStrangeReplyLeavesTheOutcomeUnknown) {
  const std::vector<http::Exchange::Task> failures{
      [](const http::Exchange& exchange) { exchange.abort(); },
      [](const http::Exchange& exchange) {
        exchange.respond({502, "<html>"});
      },
      [](const http::Exchange& exchange) {
        exchange.respond({200, R"({"results":[]})"});
      }};
  for (const auto& failure : failures) {
    EXPECT_EQ(error_of(connect(failure)->write_and_wait({{create("a")}})).code,
              ErrorCode::kOutcomeUnknown);
  }
}

TEST_F(BrokenServer, EndlessVerifyCanBeStopped) {
  const std::stop_source stop;
  const auto client = connect([stop](const http::Exchange& exchange) {
    exchange.on_interrupt([](const http::Exchange& left) { left.abort(); });
    stop.request_stop();
  });
  EXPECT_EQ(error_of(client->verify(stop.get_token())).code, ErrorCode::kUnavailable);
}

TEST(ReportJson, CarriesDifferences) {
  std::string text;
  json::Writer out(text);
  write_report(out,
               VerifyReport{7, 2, 1, {{"ref", "", "is missing"}, {"summary", "null", "a \"b\""}}});
  const VerifyReport report = parse_verify_report(text).value();
  EXPECT_EQ(report.orders, 7U);
  EXPECT_EQ(report.differences, 2U);
  EXPECT_THAT(report.examples, ElementsAre(testing::FieldsAre("ref", "", "is missing"),
                                           testing::FieldsAre("summary", "null", "a \"b\"")));
  EXPECT_FALSE(parse_verify_report(R"({"orders":7})"));
}

}  // namespace
}  // namespace orderbase::client
