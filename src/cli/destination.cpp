#include "cli/destination.h"

namespace orderbase::cli {

embedded::Options store_options(const Settings& settings, IfMissing if_missing) {
  return {.folder = settings.data,
          .create_if_missing = if_missing == IfMissing::kCreate,
          .memory_bytes = settings.memory.store_bytes,
          .max_batch_bytes = settings.memory.max_body_bytes,
          .lifecycle = settings.lifecycle};
}

Result<bool> works_on_folder(const Settings& settings) {
  if (settings.data_origin == Origin::kFlag && settings.server_origin == Origin::kFlag) {
    return invalid_parameter("--data", "and --server cannot both be given");
  }
  return settings.data_origin > settings.server_origin;
}

Result<std::vector<std::string>> store_statuses(const Settings& settings) {
  if (TRY(works_on_folder(settings))) return settings.lifecycle.names();
  return TRY(client::Client::connect(settings.server))->statuses();
}

Result<Destination> Destination::open(const Settings& settings, IfMissing if_missing) {
  Destination destination;
  if (TRY(works_on_folder(settings))) {
    destination.store_ = TRY(embedded::open_store(store_options(settings, if_missing)));
  } else {
    destination.client_ = TRY(client::Client::connect(settings.server));
  }
  return destination;
}

OrderWriter& Destination::writer() const {
  if (store_) return *store_;
  return *client_;
}

OrderSource& Destination::source() const {
  if (store_) return *store_;
  return *client_;
}

Maintenance& Destination::maintenance() const {
  if (store_) return *store_;
  return *client_;
}

Meta& Destination::meta() const {
  if (store_) return *store_;
  return *client_;
}

}  // namespace orderbase::cli
