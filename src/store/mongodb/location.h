#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <mongoc/mongoc.h>

#include "base/result.h"

namespace orderbase::mongodb {

// The defaults for the URL's options of these names.
struct Timeouts {
  int selection_ms = 5'000;  // also for connecting
  int socket_ms = 30'000;    // longer than mongos waits for a shard's new primary
  int heartbeat_ms = 10'000;
};

struct Location {
  // Reads a connection string. Errors name `param`, and never quote the password.
  static Result<Location> parse(const std::string& url, std::string_view param,
                                const Timeouts& timeouts = {});

  std::shared_ptr<mongoc_uri_t> uri;
  std::string database;
  std::string address;                // "mongos1:27017,mongos2:27017/shop"
  bool is_only_for_loopback = false;  // TLS is off only because every host is local
};

// Whether the text is a "host:port" on loopback, or the path of a socket.
bool is_local(std::string_view host_and_port);

}  // namespace orderbase::mongodb
