#include <algorithm>
#include <array>
#include <string>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "cli/command_line.h"

namespace orderbase::cli {
namespace {

// The completions for an option's value or for a positional argument.
struct Candidates {
  enum Kind : std::uint8_t { kNothing, kFiles, kFolders, kWords };

  Kind kind = kNothing;
  std::string words{};  // with spaces between
};

// If a help text only lists choices, as in "dmy (the default), mdy or ymd", returns "dmy mdy ymd".
std::string choices_in(std::string help) {
  if (help.find(" or ") == std::string::npos) return "";
  boost::replace_all(help, " (the default)", "");
  boost::replace_all(help, " or ", ",");
  boost::replace_all(help, ", ", ",");
  if (help.find(' ') != std::string::npos) return "";
  return boost::replace_all_copy(help, ",", " ");
}

Candidates candidates_for(const Parameter& parameter) {
  const std::string& value = parameter.is_positional() ? parameter.name : parameter.value;
  if (value == "FILE") return {Candidates::kFiles};
  if (value == "DIR") return {Candidates::kFolders};
  if (value.find('|') != std::string::npos)
    return {Candidates::kWords, boost::replace_all_copy(value, "|", " ")};
  std::string words = choices_in(parameter.help);
  return {words.empty() ? Candidates::kNothing : Candidates::kWords, std::move(words)};
}

std::string bash_offer(const Candidates& candidates) {
  switch (candidates.kind) {
    case Candidates::kFiles:
      return "compopt -o default";
    case Candidates::kFolders:
      return "compopt -o dirnames";
    case Candidates::kWords:
      return fmt::format("words='{}'", candidates.words);
    default:
      return "";
  }
}

// Returns the arms of a `case` on "COMMAND PREVIOUS_WORD CURRENT_WORD".
std::string bash_arms(const Subcommand& command) {
  std::string arms;
  std::string options = "--help";
  std::string positional;
  for (const Parameter& parameter : parameters_of(command)) {
    const std::string offer = bash_offer(candidates_for(parameter));
    if (parameter.is_positional()) {
      if (positional.empty()) positional = offer;
      continue;
    }
    options += " " + parameter.name;
    if (!parameter.value.empty())
      arms += fmt::format("    '{} {} '*) {} ;;\n", command.name, parameter.name, offer);
  }
  return fmt::format("{0}    '{1} '*' -'*) words='{2}' ;;\n    '{1} '*) {3} ;;\n", arms,
                     command.name, options, positional);
}

std::string bash_script() {
  std::string names;
  std::string arms;
  for (const Subcommand& command : all_commands()) {
    names += fmt::format("{} ", command.name);
    arms += bash_arms(command);
  }
  return fmt::format(R"sh(# shellcheck shell=bash
_orderbase() {{
  local command=${{COMP_WORDS[1]}} current=$2 previous=$3 words=
  ((COMP_CWORD > 1)) || command=
  # Bash makes three words of --option=value.
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  case "$command $previous $current" in
    ' '*) words='{}--help --version' ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -F _orderbase orderbase
)sh",
                     names, arms);
}

// Escapes text for single quotes in a specification for _arguments or _describe.
std::string zsh_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("[]:\\").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return boost::replace_all_copy(escaped, "'", "'\\''");
}

std::string zsh_offer(const Candidates& candidates) {
  switch (candidates.kind) {
    case Candidates::kFiles:
      return "_files";
    case Candidates::kFolders:
      return "_files -/";
    case Candidates::kWords:
      return fmt::format("({})", candidates.words);
    default:
      return " ";
  }
}

std::string zsh_specification(const Parameter& parameter) {
  const std::string_view repeat = parameter.repeats() ? "*" : "";
  const std::string help = zsh_text(parameter.help);
  const std::string offer = zsh_offer(candidates_for(parameter));
  // Without _guard, zsh offers no options where a free-text argument could go.
  if (parameter.is_positional())
    return fmt::format("{}:{}:{}", repeat, help, offer == " " ? R"(_guard "^-*")" : offer);
  if (parameter.value.empty()) return fmt::format("{}[{}]", parameter.name, help);
  return fmt::format("{}{}=[{}]:{}:{}", repeat, parameter.name, help, zsh_text(parameter.value),
                     offer);
}

std::string zsh_script() {
  std::string names;
  std::string arms;
  for (const Subcommand& command : all_commands()) {
    names += fmt::format("    '{}:{}'\n", command.name, zsh_text(command.summary));
    arms += fmt::format("    {}) _arguments '--help[List the options]'", command.name);
    for (const Parameter& parameter : parameters_of(command))
      arms += fmt::format(" \\\n      '{}'", zsh_specification(parameter));
    arms += " ;;\n";
  }
  return fmt::format(R"sh(#compdef orderbase
_orderbase() {{
  local -a known=(
{}  )
  if ((CURRENT == 2)); then
    _arguments '--help[List the commands]' '--version[Print the version]' \
      ':command: _describe command known'
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
# Loaded from fpath, this file is itself the function.
if [[ $funcstack[1] == _orderbase ]]; then _orderbase "$@"; else compdef _orderbase orderbase; fi
)sh",
                     names, arms);
}

// Escapes text for fish's single quotes.
std::string fish_text(std::string_view text) {
  return boost::replace_all_copy(boost::replace_all_copy(std::string(text), "\\", "\\\\"), "'",
                                 "\\'");
}

std::string fish_offer(const Candidates& candidates) {
  switch (candidates.kind) {
    case Candidates::kFiles:
      return " -F";
    case Candidates::kFolders:
      return " -f -a '(__fish_complete_directories)'";
    case Candidates::kWords:
      return fmt::format(" -f -a '{}'", candidates.words);
    default:
      return " -f";
  }
}

std::string fish_options(const Parameter& parameter) {
  std::string offer = fish_offer(candidates_for(parameter));
  if (parameter.is_positional()) return offer;
  return fmt::format(" -l {} -d '{}'{}", parameter.name.substr(2), fish_text(parameter.help),
                     parameter.value.empty() ? "" : " -r" + offer);
}

std::string fish_script() {
  std::string script = R"sh(function __orderbase_runs
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
complete -c orderbase -f -l help -d 'List the options'
complete -c orderbase -n __orderbase_runs -f
complete -c orderbase -n __orderbase_runs -l version -d 'Print the version'
)sh";
  for (const Subcommand& command : all_commands()) {
    script += fmt::format("complete -c orderbase -n __orderbase_runs -a {} -d '{}'\n", command.name,
                          fish_text(command.summary));
    const std::string start =
        fmt::format("complete -c orderbase -n '__orderbase_runs {}'", command.name);
    script += start + " -f\n";
    for (const Parameter& parameter : parameters_of(command))
      script += fmt::format("{}{}\n", start, fish_options(parameter));
  }
  return script;
}

struct Shell {
  std::string_view name;
  std::string (*script)();
};

constexpr auto kShells =
    std::to_array<Shell>({{"bash", bash_script}, {"zsh", zsh_script}, {"fish", fish_script}});

Result<Exit> print_completion(const Arguments& arguments, const Settings& /*settings*/) {
  const std::string name = arguments.text("SHELL").value_or("");
  const auto* shell = std::ranges::find(kShells, name, &Shell::name);
  if (shell == kShells.end())
    return invalid_parameter("SHELL", "must be bash, zsh or fish, not " + excerpt(name));
  fmt::print("{}", shell->script());
  return Exit::kDone;
}

}  // namespace

Subcommand completion_command() {
  return {.name = "completion",
          .summary = "Print a script that lets a shell complete these commands",
          .examples = {"orderbase completion fish > ~/.config/fish/completions/orderbase.fish",
                       "source <(orderbase completion bash)"},
          .flags = {{"SHELL", "", "bash, zsh or fish", Occurs::kOnce}},
          .run = print_completion};
}

}  // namespace orderbase::cli
