#pragma once

#include <string_view>
#include <vector>

#include "base/result.h"
#include "cli/config/flags.h"
#include "cli/config/settings.h"
#include "cli/output/terminal.h"

// This folder has the subcommands. Each is a Subcommand value that main.cpp lists, and runs on the
// main thread. The stores own all durable state, so a killed command loses nothing that it has
// reported as written.
namespace orderbase::cli {

struct Subcommand {
  std::string_view name;
  std::string_view summary;
  std::vector<std::string_view> examples;
  std::vector<Flag> flags;
  SettingNames settings;  // the settings that it uses; each gets a flag
  // A kInvalidParameter error with a `param` exits as wrong usage, and any other as a failure.
  Result<Exit> (*run)(const Arguments&, const Settings&);
};

Subcommand serve_command();
Subcommand backoffice_command();
Subcommand get_command();
Subcommand list_command();
Subcommand balance_command();
Subcommand accounts_command();
Subcommand statement_command();
Subcommand rules_command();
Subcommand books_command();
Subcommand import_command();
Subcommand imports_command();
Subcommand export_command();
Subcommand generate_command();
Subcommand verify_command();
Subcommand rebuild_command();
Subcommand backup_command();
Subcommand restore_command();
Subcommand shards_command();

}  // namespace orderbase::cli
