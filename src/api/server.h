#pragma once

#include <memory>
#include <string>

#include "api/context/options.h"
#include "base/result.h"
#include "store/store.h"

namespace orderbase::backoffice {
class BackOffice;
}

namespace orderbase::client {
class Client;
}

namespace orderbase::counters {
class Counters;
}

// The HTTP API. A request passes through router.cpp, which finds its row in routes.cpp and checks
// its token, to a function in handlers/.
namespace orderbase::api {

// Serves a store over HTTP, on its own threads.
class Server {
 public:
  // Returns once the server accepts connections. The arguments must outlive the server. The
  // pointers may be null.
  static Result<std::unique_ptr<Server>> start(Store& store, counters::Counters* counters,
                                               backoffice::BackOffice* office, Options options);
  // Starts a standalone back office with the console. It forwards other requests to `upstream`.
  static Result<std::unique_ptr<Server>> start(const client::Client& upstream,
                                               backoffice::BackOffice& office, Options options);

  // Calls stop().
  virtual ~Server() = default;

  // Such as "http://127.0.0.1:7400". If port 0 was given, this has the port that was picked.
  virtual std::string url() const = 0;

  // Replaces the tokens for later requests, and the certificate for later connections. It refuses
  // to drop the last token, and to turn TLS on or off.
  virtual Result<> reload(const SecurityOptions& security) = 0;
  // Records the outcome as a metric, because after a failed reload a revoked token still works.
  virtual void note_reload(bool has_failed) = 0;

  // Stops accepting, ends long polls and maintenance, and gives requests in flight a few seconds to
  // finish. Once it returns, the server no longer uses the arguments of start().
  virtual void stop() = 0;
};

}  // namespace orderbase::api
