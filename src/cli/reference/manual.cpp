#include <set>
#include <string>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "cli/command_line.h"

namespace orderbase::cli {
namespace {

// Escapes the characters that roff would read as commands, or print in a form that cannot be
// pasted.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '~':
        escaped += "\\(ti";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

std::string usage_of(const Parameter& parameter) {
  const std::string name = roff(parameter.name);
  if (parameter.is_positional())
    return fmt::format(R"(\fI{}\fR{})", name, parameter.repeats() ? "..." : "");
  if (parameter.value.empty()) return fmt::format(R"(\fB{}\fR)", name);
  return fmt::format(R"(\fB{}\fR \fI{}\fR)", name, roff(parameter.value));
}

std::string manual_section(const Subcommand& command) {
  std::string synopsis = fmt::format(R"(\fBorderbase {}\fR)", command.name);
  std::string entries;
  for (const Parameter& parameter : parameters_of(command)) {
    const std::string usage = usage_of(parameter);
    entries += fmt::format(".TP\n{}\n{}.\n", usage, roff(parameter.help));
    if (parameter.is_required()) {
      synopsis += " " + usage;
    } else if (parameter.is_positional()) {
      synopsis += " [" + usage + "]";
    }
  }
  std::string examples;
  for (const std::string_view example : command.examples)
    examples += ".IP\n" + roff(example) + "\n";
  return fmt::format(".SS {}\n{}\n.PP\n{}.\n{}.PP\nExamples:\n{}", command.name, synopsis,
                     roff(command.summary), entries, examples);
}

constexpr std::string_view kManual = R"(.TH ORDERBASE 1 "" "{version}" "User Commands"
.ad l
.nh
.SH NAME
orderbase \- store orders and the money that they move
.SH SYNOPSIS
\fBorderbase\fR \fICOMMAND\fR [\fIOPTIONS\fR]
.br
\fBorderbase\fR \fB\-\-help\fR | \fB\-\-version\fR
.SH DESCRIPTION
Orderbase is a server for orders and trades.
It stores them durably, keeps an exact ledger and balance for every party,
searches and reports across them, and counts and ranks anything else.
It speaks JSON over HTTP, and has a web console.
.PP
\fBorderbase serve\fR runs the server.
Most other commands talk to a running one, and some can open a store themselves.
Results go to standard output, and progress, logs and errors to standard error.
.SH COMMANDS
{commands}.SH ENVIRONMENT
A setting comes from its flag, else from its variable, else from the TOML file that
\fB\-\-config\fR or \fBORDERBASE_CONFIG\fR names.
In that file its key is the flag without the leading dashes.
{variables}.SH FILES
.TP
.I /etc/orderbase/orderbase.toml
The configuration of the packaged service, with a comment on each key.
Other commands read it only when told to.
.TP
.I /var/lib/orderbase
The service's data.
.TP
.I /usr/share/doc/orderbase
The full manual.
.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
Failed.
.TP
.B 2
Wrong usage: a bad flag, variable or configuration file.
.TP
.B 3
Finished, but rows were rejected or differences found.
.SH SEE ALSO
.BR systemctl (1),
.BR journalctl (1)
)";

std::string manual_variables() {
  std::set<std::string_view> names;
  for (const Subcommand& command : all_commands())
    names.insert(command.settings.begin(), command.settings.end());
  std::string entries;
  for (const std::string_view name : names) {
    const std::string variable =
        boost::replace_all_copy(boost::to_upper_copy(std::string(name)), "-", "_");
    entries += fmt::format(".TP\n.B ORDERBASE_{}\nAs \\fB{}\\fR.\n", variable,
                           roff(setting_named(name).flag()));
  }
  return entries;
}

Result<Exit> print_manual(const Arguments& /*arguments*/, const Settings& /*settings*/) {
  std::string commands;
  for (const Subcommand& command : all_commands()) commands += manual_section(command);
  fmt::print(kManual, fmt::arg("version", version_line()), fmt::arg("commands", commands),
             fmt::arg("variables", manual_variables()));
  return Exit::kDone;
}

}  // namespace

Subcommand manual_command() {
  return {.name = "manual",
          .summary = "Print the manual page, in roff",
          .examples = {"orderbase manual | man -l -"},
          .run = print_manual};
}

}  // namespace orderbase::cli
