#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "cli/command.h"

namespace orderbase::cli {

// Something that a command takes: a flag of its own, or one for a setting.
struct Parameter {
  std::string name;
  std::string value;
  std::string help;
  Times times;
  bool is_setting = false;

  bool is_positional() const { return !name.starts_with('-'); }
  bool is_required() const { return times == Times::kOnce || times == Times::kOnceOrMore; }
  bool repeats() const { return times == Times::kAny || times == Times::kOnceOrMore; }
};

// The parser, the help, the manual page and the completion scripts are all made from these.
std::span<const Subcommand> all_commands();
std::vector<Parameter> parameters_of(const Subcommand& command);
std::string_view version_line();

Subcommand completion_command();
Subcommand manual_command();

struct Invocation {
  const Subcommand* command;
  Arguments arguments;
};

// The command to run or, once help, the version or a mistake has been printed, how to exit.
std::variant<Invocation, Exit> parse_command_line(std::span<char*> words,
                                                  std::span<const Subcommand> commands);

}  // namespace orderbase::cli
