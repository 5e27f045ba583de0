#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/result.h"
#include "process.h"

namespace orderbase::bench {

// A config server, two shards of one member each, and a mongos.
struct MongodbCluster {
  static Result<MongodbCluster> start(const std::filesystem::path& folder);

  std::string url;  // with the name of a database
  std::unique_ptr<Process> process;
};

}  // namespace orderbase::bench
