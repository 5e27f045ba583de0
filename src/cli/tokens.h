#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "api/server.h"
#include "base/result.h"
#include "cli/settings.h"
#include "client/client.h"

// The tokens and certificates that a process accepts and shows. No error here shows a secret.
namespace orderbase::cli {

// Errors name `source`.
Result<> check_secret(std::string_view secret, std::string_view source);

// The certificate, the tokens of the configuration file, and ORDERBASE_TOKEN as an admin unless the
// file has its secret.
Result<api::Guard> guard_of(const Settings& settings);

// What --token-file or ORDERBASE_TOKEN gives, and --tls-ca.
Result<client::Credentials> credentials_of(const Settings& settings);

Result<std::unique_ptr<client::Client>> connect_to_server(const Settings& settings);

}  // namespace orderbase::cli
