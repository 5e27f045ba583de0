#include <array>
#include <clocale>
#include <exception>
#include <span>
#include <variant>

#include <sys/resource.h>

#include "cli/command_line.h"
#include "cli/commands/command.h"
#include "cli/output/terminal.h"
#include "kv/failures.h"

// jemalloc reads this. It returns freed memory to the system quickly, even when the process is
// idle, and large blocks at once. That keeps the process within --memory.
extern "C" {
// NOLINTNEXTLINE(*-avoid-non-const-global-variables): jemalloc declares it so
const char* malloc_conf =
    "background_thread:true,dirty_decay_ms:250,muzzy_decay_ms:0,oversize_threshold:524288";
}

namespace orderbase::cli {
namespace {

// A store has many files, and a server many connections. A failure is ignored, since the current
// limit may be enough.
void raise_open_file_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Result<Exit> run_command(const Invocation& invocation) {
  // A shell's start-up file runs `completion`, which must work even with a broken configuration.
  const bool has_settings = !invocation.command->settings.empty();
  const Settings settings = has_settings ? TRY(load_settings(invocation.arguments)) : Settings{};
  const Exit status = TRY(invocation.command->run(invocation.arguments, settings));
  TRY(flush_output());
  return status;
}

Exit run(std::span<char*> words) {
  const std::variant<Invocation, Exit> parsed = parse_command_line(words, all_commands());
  if (const Exit* status = std::get_if<Exit>(&parsed)) return *status;

  raise_open_file_limit();
  // libarchive gives the names in a zip file in the locale's encoding.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  const Result<Exit> status = run_command(std::get<Invocation>(parsed));
  if (status) return *status;
  const Error& error = status.error();
  print_error(error.message);
  const bool is_usage = error.code == ErrorCode::kInvalidParameter && !error.param.empty();
  return is_usage ? Exit::kWrongUsage : Exit::kFailed;
}

}  // namespace

std::span<const Subcommand> all_commands() {
  static const std::array kCommands{
      serve_command(),    backoffice_command(), get_command(),        list_command(),
      balance_command(),  accounts_command(),   statement_command(),  rules_command(),
      books_command(),    import_command(),     imports_command(),    export_command(),
      generate_command(), verify_command(),     rebuild_command(),    backup_command(),
      restore_command(),  shards_command(),     completion_command(), manual_command()};
  return kCommands;
}

}  // namespace orderbase::cli

int main(int argc, char** argv) {
  try {
    return static_cast<int>(orderbase::cli::run({argv, static_cast<std::size_t>(argc)}));
  } catch (const std::exception& failure) {
    orderbase::cli::print_error(orderbase::kv::message_of(failure));
    return static_cast<int>(orderbase::cli::Exit::kFailed);
  }
}
