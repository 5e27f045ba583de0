#pragma once

#include <span>
#include <variant>

#include "cli/command.h"

namespace orderbase::cli {

struct Invocation {
  const Subcommand* command;
  Arguments arguments;
};

// The command to run or, once help, the version or a mistake has been printed, how to exit.
std::variant<Invocation, Exit> parse_command_line(std::span<char*> words,
                                                  std::span<const Subcommand> commands);

}  // namespace orderbase::cli
