#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cli/arguments.h"
#include "cli/settings.h"

namespace orderbase::cli {

enum class Exit : std::uint8_t {
  kDone = 0,
  kFailed = 1,
  kWrongUsage = 2,
  kFoundFaults = 3,  // finished, with rejected rows or differences
};

enum class Times : std::uint8_t { kAtMostOnce, kOnce, kAny, kOnceOrMore };

struct Flag {
  std::string_view name;   // "--limit", or "ID" for a positional argument
  std::string_view value;  // as the help shows it; empty for a switch or a positional argument
  std::string_view help;
  Times times = Times::kAtMostOnce;
};

inline constexpr Flag kJsonFlag{"--json", "", "Print the result as JSON"};

struct Subcommand {
  std::string_view name;
  std::string_view summary;
  std::vector<std::string_view> examples;
  std::vector<Flag> flags;
  SettingNames settings;  // those that it uses, which get a flag each
  // A kInvalidParameter with a `param` is wrong usage. Any other error is a failure.
  Result<Exit> (*run)(const Arguments&, const Settings&);
};

Subcommand serve_command();
Subcommand backoffice_command();
Subcommand get_command();
Subcommand list_command();
Subcommand balance_command();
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
