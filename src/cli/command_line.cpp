#include "cli/command_line.h"

#include <algorithm>
#include <string>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include "cli/output.h"

namespace orderbase::cli {
namespace {

CLI::Option* add_flag(CLI::App& app, const Flag& flag) {
  const std::string name(flag.name);
  const bool is_switch = name.starts_with('-') && flag.value.empty();
  CLI::Option* option = is_switch ? app.add_flag(name)->disable_flag_override()
                                  : app.add_option(name)->type_name(std::string(flag.value));
  option->description(std::string(flag.help));
  option->required(flag.times == Times::kOnce || flag.times == Times::kOnceOrMore);
  if (flag.times == Times::kAny) option->take_all();
  if (flag.times == Times::kOnceOrMore) option->expected(1, -1)->allow_extra_args();
  return option;
}

void add_setting(CLI::App& app, const Setting& setting) {
  add_flag(app, {setting.flag(), setting.value, setting.help,
                 setting.is_list ? Times::kAny : Times::kAtMostOnce})
      ->group("Settings, also read from ORDERBASE_<NAME> and the configuration file");
}

void add_command(CLI::App& parent, const Subcommand& command) {
  CLI::App& app = *parent.add_subcommand(std::string(command.name), std::string(command.summary));
  app.group("Commands");
  app.footer(fmt::format("Examples:\n  {}", fmt::join(command.examples, "\n  ")));
  for (const Flag& flag : command.flags) add_flag(app, flag);
  for (const std::string_view name : command.settings) add_setting(app, setting_named(name));
  add_flag(app, {"--config", "FILE", "A TOML file of settings (or ORDERBASE_CONFIG)"});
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

std::variant<Invocation, Exit> parse_command_line(std::span<char*> words,
                                                  std::span<const Subcommand> commands) {
  CLI::App app("Orderbase stores orders and the money that they move.", "orderbase");
  app.set_version_flag("--version", "orderbase " ORDERBASE_VERSION);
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
    print_error(fmt::format("{}. See --help", mistake.what()));
    return Exit::kWrongUsage;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return Exit::kWrongUsage;
  }
  return invocation_of(*app.get_subcommands().front(), commands);
}

}  // namespace orderbase::cli
