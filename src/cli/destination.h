#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/settings.h"
#include "client/client.h"
#include "store/embedded/open.h"
#include "store/store.h"

namespace orderbase::cli {

enum class IfMissing : std::uint8_t { kCreate, kRefuse };

embedded::Options store_options(const Settings& settings, IfMissing if_missing);

// Whether `data` comes from a stronger place than `server`. A tie goes to the server, which is
// probably holding that very folder, except that two flags are a mistake.
Result<bool> works_on_folder(const Settings& settings);

// The statuses of the store that Destination would open, without opening a folder.
Result<std::vector<std::string>> store_statuses(const Settings& settings);

// What a command works on when it can use a running server or open the store itself.
class Destination {
 public:
  static Result<Destination> open(const Settings& settings, IfMissing if_missing);

  OrderWriter& writer() const;
  OrderSource& source() const;
  Maintenance& maintenance() const;
  Meta& meta() const;

 private:
  std::unique_ptr<Store> store_;
  std::unique_ptr<client::Client> client_;
};

}  // namespace orderbase::cli
