#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "cli/commands/command.h"

namespace orderbase::cli {

// An argument of a command: one of its own flags, or the flag of a setting.
struct Parameter {
  std::string name;
  std::string value;
  std::string help;
  Occurs occurs;
  bool is_setting = false;

  bool is_positional() const { return !name.starts_with('-'); }
  bool is_required() const { return occurs == Occurs::kOnce || occurs == Occurs::kOnceOrMore; }
  bool repeats() const { return occurs == Occurs::kAny || occurs == Occurs::kOnceOrMore; }
};

// The parser, the help, the manual page and the completion scripts are all made from these two.
std::span<const Subcommand> all_commands();
std::vector<Parameter> parameters_of(const Subcommand& command);
std::string_view version_line();

// reference/ has these two commands, which only print descriptions of the other commands.
Subcommand completion_command();
Subcommand manual_command();

struct Invocation {
  const Subcommand* command;
  Arguments arguments;
};

// Returns the command to run. If it has printed help, the version or a usage error instead, it
// returns the exit status.
std::variant<Invocation, Exit> parse_command_line(std::span<char*> words,
                                                  std::span<const Subcommand> commands);

}  // namespace orderbase::cli
