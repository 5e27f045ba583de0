#pragma once

#include <memory>
#include <thread>
#include <vector>

#include "api/server.h"
#include "backoffice/backoffice.h"
#include "cli/config/settings.h"
#include "counters/counters.h"
#include "kafka/connector.h"
#include "store/expiry.h"
#include "store/store.h"

namespace orderbase::cli {

// What `serve` has opened. The pointers may be null.
struct ServedParts {
  Store& store;
  kafka::StoreAccess for_kafka;
  counters::Counters* counters = nullptr;
  backoffice::BackOffice* office = nullptr;
};

// What `serve` runs on every kind of store: the Kafka connectors, the sweeper, the HTTP server and
// the scheduled checks. The parts must outlive it.
class Services {
 public:
  static Result<Services> start(const ServedParts& parts, const Settings& settings,
                                api::Options served);

  api::Server& server() const { return *server_; }
  // Ends all work on the store. The connectors are first, since they may be slow, and requests are
  // answered meanwhile.
  void stop();

 private:
  std::vector<std::shared_ptr<kafka::Connector>> connectors_;
  std::unique_ptr<ExpirySweeper> sweeper_;
  std::unique_ptr<api::Server> server_;
  std::vector<std::jthread> checks_;
};

// Checks that the settings for Kafka fit together.
Result<> check_kafka(const kafka::Options& options);

}  // namespace orderbase::cli
