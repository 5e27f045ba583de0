#include "store/embedded/backup/backup.h"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/commands/command.h"
#include "cli/output/progress_meter.h"
#include "cli/output/terminal.h"
#include "cli/wiring/counters.h"
#include "cli/wiring/stop_signals.h"
#include "cli/wiring/stores.h"
#include "replication/shared_log.h"

namespace orderbase::cli {
namespace {

namespace backup = embedded::backup;

constexpr Arguments::Range kBackupNumbers{1, std::numeric_limits<std::uint32_t>::max()};
constexpr Flag kBackupsFolder{"DIR", "", "The folder of the backups", Occurs::kOnce};

// Runs `work` under a progress bar, until a signal stops it.
template <typename Work>
auto with_progress(const Work& work) {
  constexpr int kMebibyteBits = 20;
  const std::stop_source stop;
  const std::jthread signal_watch = StopSignals().forward_to(stop);
  ProgressMeter meter("MiB");
  return work(backup::JobControl{stop.get_token(), [&](std::uint64_t done, std::uint64_t total) {
                                   meter.show_bar(done >> kMebibyteBits,
                                                  (total >> kMebibyteBits) + 1);
                                 }});
}

std::string in_mebibytes(std::uint64_t bytes) {
  return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / (1 << 20));
}

template <typename Write>
void print_object(const Write& write_members) {
  std::string text;
  json::Writer out(text);
  write_members(out.begin_object());
  out.end_object();
  fmt::print("{}\n", text);
}

json::Writer& write_members(json::Writer& out, const backup::BackupInfo& summary) {
  out.key("backup").number(summary.number).key("at").time(summary.at);
  if (summary.log) out.key("position").number(summary.log->position);
  return out.key("files").number(summary.files).key("bytes").number(summary.bytes);
}

Result<std::optional<std::uint64_t>> backup_number(const Arguments& arguments,
                                                   std::string_view flag) {
  if (!arguments.has(flag)) return std::nullopt;
  return TRY(arguments.number(flag, kBackupNumbers, 0));
}

Result<std::filesystem::path> backups_folder(const Arguments& arguments) {
  std::string folder = arguments.text(kBackupsFolder.name).value_or("");
  if (folder.empty()) return invalid_parameter(kBackupsFolder.name, "must name a folder");
  return folder;
}

void print_listing(const std::vector<backup::ListedBackup>& backups, bool as_json) {
  if (as_json) {
    return print_object([&](json::Writer& out) {
      out.key("data").begin_array();
      for (const auto& [summary, faults] : backups) {
        write_members(out.begin_object(), summary).key("faults").begin_array();
        for (const std::string& fault : faults) out.string(as_utf8(fault));
        out.end_array().end_object();
      }
      out.end_array();
    });
  }
  TextTable table({0, 2, 3});
  table.add({"BACKUP", "TIME", "FILES", "SIZE", "FAULTS"});
  for (const auto& [summary, faults] : backups) {
    table.add({std::to_string(summary.number), summary.at > 0 ? format_time(summary.at) : "",
               std::to_string(summary.files), in_mebibytes(summary.bytes),
               faults.empty() ? "none" : fmt::to_string(fmt::join(faults, "; "))});
  }
  fmt::print("{}", table.to_string());
}

Result<Exit> list_backups(const Arguments& arguments) {
  if (arguments.has("--keep")) return invalid_parameter("--keep", "goes with making a backup");
  const std::filesystem::path folder = TRY(backups_folder(arguments));
  const std::vector<backup::ListedBackup> backups =
      TRY(with_progress([&](const backup::JobControl& control) {
        using enum backup::CheckLevel;
        return backup::list(folder, arguments.has("--check") ? kContent : kSizes, control);
      }));
  print_listing(backups, arguments.has("--json"));
  const auto is_whole = [](const backup::ListedBackup& listed) { return listed.faults.empty(); };
  return std::ranges::all_of(backups, is_whole) ? Exit::kDone : Exit::kFoundFaults;
}

// Returns whether the log was trimmed. The backup is good in any case.
bool trim_log_behind(const StoreHandle& store, const backup::BackupInfo& backed_up) {
  const Result<> trimmed =
      store.server() != nullptr
          ? store.backup_source()->trim_log(backed_up.log.value())
          : Error{ErrorCode::kUnsupported, "only a running server can do that"};
  if (!trimmed) log_warning("the log was not trimmed: " + trimmed.error().message);
  return trimmed.has_value();
}

void print_taken(const backup::TakeResult& taken, bool as_json) {
  if (as_json) {
    return print_object([&](json::Writer& out) {
      write_members(out, taken.summary).key("copied_bytes").number(taken.copied_bytes);
      out.key("removed_backups").number(taken.removed_backups);
      if (taken.trim_behind) out.key("trimmed_behind").number(taken.trim_behind->number);
    });
  }
  fmt::print("Backup {} has the store as of {}: {}, of which {} were copied.\n",
             taken.summary.number, format_time(taken.summary.at), in_mebibytes(taken.summary.bytes),
             in_mebibytes(taken.copied_bytes));
  if (!taken.trim_behind) return;
  fmt::print("The log is trimmed behind backup {}, so `restore --until` reaches back to {}.\n",
             taken.trim_behind->number, format_time(taken.trim_behind->at));
}

Result<Exit> run_backup(const Arguments& arguments, const Settings& settings) {
  if (arguments.has("--list") || arguments.has("--check")) return list_backups(arguments);
  const std::filesystem::path folder = TRY(backups_folder(arguments));
  const std::optional<std::uint64_t> keep = TRY(backup_number(arguments, "--keep"));
  if (TRY(store_location(settings)) == StoreLocation::kDatabases) return backups_unsupported();
  const backup::TakeResult taken =
      TRY(with_progress([&](const backup::JobControl& control) -> Result<backup::TakeResult> {
        const StoreHandle store = TRY(StoreHandle::open(settings, IfMissing::kRefuse));
        warn_of_counters_not_backed_up(store, settings);
        Result<backup::TakeResult> made =
            backup::take(*store.backup_source(), folder, keep, control);
        if (made && made->trim_behind && !trim_log_behind(store, *made->trim_behind))
          made->trim_behind.reset();
        return made;
      }));
  print_taken(taken, arguments.has("--json"));
  return Exit::kDone;
}

void print_restored(const backup::BackupInfo& restored, const Settings& settings, bool as_json) {
  if (restored.log) {
    log_warning(
        "this backup is of a store on a log. The restored store is on none, and lacks the later "
        "writes, which `restore --log` would add");
  }
  if (as_json) return print_object([&](json::Writer& out) { write_members(out, restored); });
  fmt::print("Restored backup {}, the store as of {}, into {}.\n", restored.number,
             format_time(restored.at), escape_controls(settings.data.string()));
}

void print_replayed(const backup::ReplayResult& replayed, const Settings& settings,
                    const Arguments& arguments) {
  if (arguments.has("--json")) {
    return print_object([&](json::Writer& out) {
      write_members(out, replayed.backup).key("log").begin_object();
      out.key("at").time(replayed.at).key("position").number(replayed.position);
      out.key("replayed_commits").number(replayed.replayed_commits);
      out.key("left_out_commits").number(replayed.left_out_commits);
      out.key("erased_orders").number(replayed.erased_orders).end_object();
    });
  }
  fmt::print(
      "Restored backup {} and {} from the log into {}: the store as of {}, at position {}.\n",
      replayed.backup.number, counted(replayed.replayed_commits, "commit"),
      escape_controls(settings.data.string()), format_time(replayed.at), replayed.position);
  if (!arguments.has("--until")) return fmt::print("Serve it with the same --log.\n");
  fmt::print(
      "Left out {}, and applied the erasures among them to {}.\n"
      "It is a store of its own: serve it without --log, or on a new log.\n",
      counted(replayed.left_out_commits, "later commit"), counted(replayed.erased_orders, "order"));
}

Result<std::optional<Timestamp>> time_to_stop(const Arguments& arguments,
                                              const Settings& settings) {
  const std::optional<std::string> text = arguments.text("--until");
  if (!text) return std::nullopt;
  if (settings.log.text.empty()) return invalid_parameter("--until", "needs --log");
  return TRY(parse_time(*text, "--until"));
}

Result<Exit> run_restore(const Arguments& arguments, const Settings& settings) {
  const std::filesystem::path folder = TRY(backups_folder(arguments));
  const std::optional<std::uint64_t> number = TRY(backup_number(arguments, "--backup"));
  const std::optional<Timestamp> until = TRY(time_to_stop(arguments, settings));
  if (settings.data_origin == Origin::kDefault)
    return invalid_parameter("--data", "must name the new or empty folder to restore into");
  const embedded::Options store = store_options(settings, IfMissing::kRefuse);
  if (settings.log.text.empty()) {
    const backup::BackupInfo restored = TRY(with_progress([&](const backup::JobControl& control) {
      return backup::restore(folder, number, store, control);
    }));
    print_restored(restored, settings, arguments.has("--json"));
    return Exit::kDone;
  }
  const backup::ReplayResult replayed =
      TRY(with_progress([&](const backup::JobControl& control) -> Result<backup::ReplayResult> {
        const std::unique_ptr<replication::SharedLog> log = TRY(open_shared_log(settings));
        return backup::restore_and_replay(folder, number, *log, until, store, control);
      }));
  print_replayed(replayed, settings, arguments);
  return Exit::kDone;
}

}  // namespace

Subcommand backup_command() {
  return {.name = "backup",
          .summary = "Add a backup of the embedded store to a folder, while it runs",
          .examples = {"orderbase backup /mnt/backups/orders --keep 14",
                       "orderbase backup /mnt/backups/orders --check"},
          .flags = {kBackupsFolder,
                    {"--keep", "N", "Afterwards, remove all but the latest N backups"},
                    {"--list", "", "Make none, and list those that are there"},
                    {"--check", "", "The same, reading every byte of them"},
                    kJsonFlag},
          .settings = {"server", "data", "memory"},
          .run = run_backup};
}

Subcommand restore_command() {
  return {
      .name = "restore",
      .summary = "Make a store from a backup, in a new or empty folder",
      .examples = {"orderbase restore /mnt/backups/orders --data ./orders",
                   "orderbase restore /mnt/backups/orders --data ./orders --log \"$LOG\" --until "
                   "2026-03-01T08:00:00Z"},
      .flags = {kBackupsFolder,
                {"--backup", "N", "Which one (default the latest, or the latest before --until)"},
                {"--until", "TIME", "Leave out the log's later commits, except erasures"},
                kJsonFlag},
      .settings = {"data", "log", "memory"},
      .run = run_restore};
}

}  // namespace orderbase::cli
