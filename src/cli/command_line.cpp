#include "cli/command_line.h"

#include <algorithm>
#include <string>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include "cli/output/terminal.h"

namespace orderbase::cli {
namespace {

void add_parameter(CLI::App& app, const Parameter& parameter) {
  const bool is_switch = !parameter.is_positional() && parameter.value.empty();
  CLI::Option* option = is_switch ? app.add_flag(parameter.name)->disable_flag_override()
                                  : app.add_option(parameter.name)->type_name(parameter.value);
  option->description(parameter.help);
  option->required(parameter.is_required());
  if (parameter.occurs == Occurs::kAny) option->take_all();
  if (parameter.occurs == Occurs::kOnceOrMore) option->expected(1, -1)->allow_extra_args();
  if (parameter.is_setting)
    option->group("Settings, also read from ORDERBASE_<NAME> and the configuration file");
}

void add_command(CLI::App& parent, const Subcommand& command) {
  CLI::App& app = *parent.add_subcommand(std::string(command.name), std::string(command.summary));
  app.group("Commands");
  app.footer(fmt::format("Examples:\n  {}", fmt::join(command.examples, "\n  ")));
  for (const Parameter& parameter : parameters_of(command)) add_parameter(app, parameter);
}

std::string overview_footer(std::span<const Subcommand> commands) {
  std::string footer = "Examples:\n";
  for (const Subcommand& command : commands) {
    footer += fmt::format("  {}\n", command.examples.front());
  }
  return footer +
         "\nExit status: 0 done, 1 failed, 2 wrong usage, 3 rejected rows or differences found.\n"
         "`orderbase COMMAND --help` lists a command's options.";
}

Invocation invocation_of(const CLI::App& app, std::span<const Subcommand> commands) {
  Invocation invocation{&*std::ranges::find(commands, app.get_name(), &Subcommand::name)};
  for (const CLI::Option* option : app.get_options()) {
    invocation.arguments.set(option->get_name(), option->results());
  }
  return invocation;
}

}  // namespace

std::vector<Parameter> parameters_of(const Subcommand& command) {
  std::vector<Parameter> parameters;
  const auto add = [&](const Flag& flag, bool is_setting) {
    parameters.push_back({std::string(flag.name), std::string(flag.value), std::string(flag.help),
                          flag.occurs, is_setting});
  };
  for (const Flag& flag : command.flags) add(flag, false);
  for (const std::string_view name : command.settings) {
    const Setting& setting = setting_named(name);
    const Occurs occurs = setting.is_list ? Occurs::kAny : Occurs::kAtMostOnce;
    add({setting.flag(), setting.value, setting.help, occurs}, true);
  }
  if (!command.settings.empty())
    add({"--config", "FILE", "A TOML file of settings (or ORDERBASE_CONFIG)"}, false);
  return parameters;
}

std::string_view version_line() {
  return "orderbase " ORDERBASE_VERSION;
}

std::variant<Invocation, Exit> parse_command_line(std::span<char*> words,
                                                  std::span<const Subcommand> commands) {
  CLI::App app("Orderbase stores orders and the money that they move.", "orderbase");
  app.set_version_flag("--version", std::string(version_line()));
  app.require_subcommand(0, 1);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  for (const Subcommand& command : commands) add_command(app, command);
  app.footer(overview_footer(commands));

  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Exit::kDone;
  } catch (const CLI::ParseError& mistake) {
    const bool has_secret = std::ranges::any_of(words, [](std::string_view word) {
      return word == "--token" || word.starts_with("--token=");
    });
    print_error(has_secret ? "a token goes in ORDERBASE_TOKEN, or in the file of --token-file"
                           : fmt::format("{}. See --help", mistake.what()));
    return Exit::kWrongUsage;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return Exit::kWrongUsage;
  }
  return invocation_of(*app.get_subcommands().front(), commands);
}

}  // namespace orderbase::cli
