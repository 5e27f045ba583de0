#include "contenders/orderbase_server.h"

#include "order_files.h"

namespace orderbase::bench {

Result<OrderbaseServer> OrderbaseServer::start(const std::filesystem::path& folder,
                                               std::vector<std::string> flags) {
  flags.insert(flags.begin(), {ORDERBASE_PROGRAM, "serve", "--listen", "127.0.0.1:0"});
  OrderbaseServer server{TRY(Process::start({std::move(flags), folder}))};
  TRY(server.process->wait_until([&server] {
    const auto port = labelled_value(server.process->output(), "Listening on http://127.0.0.1");
    if (port) server.port = std::stoi(*port);
    return port.has_value();
  }));
  return server;
}

Result<std::unique_ptr<Process>> import_from(const std::filesystem::path& folder,
                                             std::vector<std::string> flags) {
  flags.insert(flags.begin(), {ORDERBASE_PROGRAM, "import", std::string(kImportFolder), "--json"});
  return Process::start({std::move(flags), folder});
}

}  // namespace orderbase::bench
