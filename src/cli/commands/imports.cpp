#include <algorithm>

#include <fmt/format.h>

#include "cli/commands/command.h"
#include "cli/commands/import_options.h"
#include "cli/output/import_views.h"
#include "cli/wiring/stores.h"
#include "importer/jobs/job_json.h"
#include "importer/jobs/job_store.h"
#include "importer/values/cells.h"

namespace orderbase::cli {
namespace {

using importer::Job;
using importer::JobStore;
using importer::StoredJob;

std::string files_of(const Job& job, std::size_t most) {
  const std::size_t shown = std::min(job.files.size(), most);
  return fmt::format(
      "{}{}", fmt::join(std::span(job.files).first(shown), ", "),
      shown < job.file_count ? fmt::format(" and {} more", job.file_count - shown) : "");
}

std::string job_list_text(const std::vector<StoredJob>& jobs) {
  if (jobs.empty()) return "No imports.\n";
  TextTable table({2, 3, 4});
  table.add({"ID", "STATE", "ROWS", "OF", "REJECTED", "STARTED", "FILES"});
  for (const auto& [job, store_time, version] : jobs) {
    table.add({job.id, std::string(importer::shown_state(job, store_time)),
               std::to_string(job.counts.rows), std::to_string(job.total_rows),
               std::to_string(job.counts.rejected), format_time(job.started_at), files_of(job, 1)});
  }
  return table.to_string();
}

std::string job_text(const StoredJob& stored) {
  const Job& job = stored.job;
  TextTable table;
  table.add({"Import", job.id});
  table.add({"State", std::string(importer::shown_state(job, stored.store_time))});
  if (!job.error.empty()) table.add({"Error", job.error});
  table.add({"Files", files_of(job, Job::kMaxListedFiles)});
  table.add({"Started", format_time(job.started_at)});
  table.add(
      {"Progress", fmt::format("{} of {} rows, {} of {} tasks", job.counts.rows, job.total_rows,
                               job.next_task - job.leases.size(), job.tasks)});
  table.add(
      {"Pace", fmt::format("batch {}, writers {}, rate {}", job.pace.batch, job.pace.writers,
                           job.pace.rate == 0 ? "unlimited" : std::to_string(job.pace.rate))});
  for (const importer::TaskLease& lease : job.leases) {
    if (lease.is_live(stored.store_time))
      table.add({"Worker", fmt::format("{}, on task {}", lease.holder, lease.task + 1)});
  }
  return table.to_string() + '\n' + text_of(job.counts);
}

Result<Exit> list_jobs(const JobStore& job_store, bool as_json) {
  const std::vector<StoredJob> jobs = TRY(job_store.list());
  std::string text;
  json::Writer out(text);
  out.begin_object().key("data").begin_array();
  for (const StoredJob& stored : jobs) importer::write_job(out, stored.job, stored.store_time);
  out.end_array().key("next_cursor").null().end_object();
  fmt::print("{}", as_json ? text + '\n' : job_list_text(jobs));
  return Exit::kDone;
}

Result<> act(std::string_view action, const importer::PaceChange& pace, Job& job) {
  if (action == "set") return importer::change_pace(job, pace);
  if (action == "pause") return importer::pause(job);
  if (action == "resume") return importer::resume(job);
  if (action == "cancel") return importer::cancel(job);
  return {};
}

Result<> check_usage(std::string_view action, bool has_job, const importer::PaceChange& pace) {
  if (!importer::is_among(action, "list show set pause resume cancel")) {
    return invalid_parameter(
        "ACTION",
        fmt::format("must be list, show, set, pause, resume or cancel, not {}", excerpt(action)));
  }
  if (has_job == (action == "list")) {
    return invalid_parameter(
        "JOB", has_job ? "is not for list" : "is required: `orderbase imports` lists them");
  }
  const bool changes_pace = std::ranges::any_of(pace, [](auto value) { return value.has_value(); });
  if (!changes_pace && action == "set") {
    return invalid_parameter("set", "needs --batch, --writers or --rate");
  }
  if (changes_pace && action != "set") {
    return invalid_parameter("--batch", "and the like go with set");
  }
  return {};
}

Result<Exit> manage_imports(const Arguments& arguments, const Settings& settings) {
  const std::string action = arguments.text("ACTION").value_or("list");
  const std::optional<std::string> id = arguments.text("JOB");
  const importer::PaceChange pace = TRY(pace_change_of(arguments));
  TRY(check_usage(action, id.has_value(), pace));

  const StoreHandle store = TRY(StoreHandle::open(settings, IfMissing::kRefuse));
  const JobStore job_store(store.meta());
  if (!id) return list_jobs(job_store, arguments.has("--json"));
  const StoredJob stored =
      TRY(job_store.update(*id, [&](Job& job) { return act(action, pace, job); }));
  std::string text;
  json::Writer out(text);
  importer::write_job(out, stored.job, stored.store_time);
  fmt::print("{}", arguments.has("--json") ? text + '\n' : job_text(stored));
  return Exit::kDone;
}

}  // namespace

Subcommand imports_command() {
  std::vector<Flag> flags{{"ACTION", "", "list (the default), show, set, pause, resume or cancel"},
                          {"JOB", "", "The import's id"}};
  std::ranges::copy(pace_flags(), std::back_inserter(flags));
  flags.push_back(kJsonFlag);
  return {.name = "imports",
          .summary = "Watch and steer imports",
          .examples = {"orderbase imports", "orderbase imports set 5c0f3a91d27be844-1 --rate 2000"},
          .flags = flags,
          .settings = {"server", "data", "store"},
          .run = manage_imports};
}

}  // namespace orderbase::cli
