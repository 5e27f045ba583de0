#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "api/context/options.h"
#include "base/result.h"
#include "cli/config/settings.h"
#include "client/client.h"

// Loads the tokens and certificates that a process accepts or sends. No error here shows a secret.
namespace orderbase::cli {

// Checks a secret's length and characters. Errors name `source`.
Result<> check_secret(std::string_view secret, std::string_view source);

// Returns a server's certificate and tokens. ORDERBASE_TOKEN is added as an admin's token, unless
// the configuration file has the same secret.
Result<api::SecurityOptions> security_options(const Settings& settings);

// Returns a client's token, from --token-file or ORDERBASE_TOKEN, and the authorities of --tls-ca.
Result<client::Credentials> credentials_of(const Settings& settings);

Result<std::unique_ptr<client::Client>> connect_to_server(const Settings& settings);

}  // namespace orderbase::cli
