#include "cli/destination.h"

#include "store/embedded/open.h"

namespace orderbase::cli {

Result<std::unique_ptr<Store>> open_store(const Settings& settings, IfMissing if_missing) {
  Result<std::unique_ptr<Store>> store =
      embedded::open_store({.folder = settings.data,
                            .create_if_missing = if_missing == IfMissing::kCreate,
                            .memory_bytes = settings.memory.store_bytes,
                            .lifecycle = settings.lifecycle});
  // Whatever is wrong with the folder, the command was used correctly.
  if (!store) store.error().param.clear();
  return store;
}

Result<Destination> Destination::open(const Settings& settings, IfMissing if_missing) {
  if (settings.data_origin == Origin::kFlag && settings.server_origin == Origin::kFlag) {
    return invalid_parameter("--data", "and --server cannot both be given");
  }
  Destination destination;
  if (settings.data_origin > settings.server_origin) {
    destination.store_ = TRY(open_store(settings, if_missing));
  } else {
    destination.client_ = TRY(client::Client::connect(settings.server));
  }
  return destination;
}

OrderWriter& Destination::writer() const {
  if (store_) return *store_;
  return *client_;
}

Maintenance& Destination::maintenance() const {
  if (store_) return *store_;
  return *client_;
}

}  // namespace orderbase::cli
