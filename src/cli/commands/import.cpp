#include <algorithm>
#include <future>
#include <thread>

#include <fmt/format.h>

#include "base/identity.h"
#include "cli/commands/command.h"
#include "cli/commands/import_options.h"
#include "cli/commands/import_policy.h"
#include "cli/output/import_views.h"
#include "cli/output/progress_meter.h"
#include "cli/wiring/stop_signals.h"
#include "cli/wiring/stores.h"
#include "importer/questions.h"
#include "importer/rejects_file.h"
#include "importer/unnumbered.h"
#include "importer/worker/backoff.h"
#include "importer/worker/worker.h"

namespace orderbase::cli {
namespace {

using importer::Job;
using importer::JobState;
using importer::JobStore;
using importer::Plan;
using importer::StoredJob;

std::size_t thread_count(const Settings& settings) {
  constexpr std::size_t kBytesPerThread = std::size_t{16} << 20;
  const std::size_t affordable = settings.memory.import_bytes / kBytesPerThread;
  return std::clamp<std::size_t>(
      std::min<std::size_t>(std::thread::hardware_concurrency(), affordable), 2, 16);
}

Result<importer::WorkerOptions> work_options(const Arguments& arguments, const Settings& settings) {
  importer::WorkerOptions options{.name = process_name(), .threads = thread_count(settings)};
  options.max_rejects =
      TRY(arguments.number("--max-rejects", {0, std::uint64_t{1} << 53}, options.max_rejects));
  options.retry_for = std::chrono::seconds(TRY(arguments.number("--retry-for", {0, 86'400}, 30)));
  return options;
}

Result<Plan> plan_of(const Arguments& arguments, const Settings& settings) {
  const importer::UserOptions choices = TRY(choices_of(arguments, settings));
  Result<Lifecycle> lifecycle = store_lifecycle(settings);
  // A preview needs no server.
  if (!lifecycle && importer::is_transient(lifecycle.error()) && arguments.has("--dry-run"))
    lifecycle = settings.lifecycle;
  if (!lifecycle) return lifecycle.error();

  std::atomic<std::uint64_t> rows_read = 0;
  const importer::SurveyOptions options{.threads = thread_count(settings), .rows_read = &rows_read};
  std::future<Result<Plan>> plan = std::async(std::launch::async, [&]() -> Result<Plan> {
    Plan made = TRY(importer::make_plan(arguments.all("FILE"), choices, *lifecycle, options));
    TRY(importer::ask_questions(made, choices, options));
    return made;
  });
  for (ProgressMeter meter("rows");
       plan.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready;) {
    meter.show(fmt::format("Checking the files: {} rows so far", with_thousands(rows_read)));
  }
  return plan.get();
}

// Prints all but the last line of a multi-line error, and returns that line as the error.
Error last_line_of(Error error) {
  for (std::size_t end = 0; (end = error.message.find('\n')) != std::string::npos;) {
    print_error(error.message.substr(0, end));
    error.message.erase(0, end + 1);
  }
  return error;
}

// Returns null for an empty store, where no ref can clash with a stored order.
Result<RefSearch*> stored_refs_of(const StoreHandle& store, const std::stop_token& stop) {
  for (ChangePage page; !page.caught_up;) {
    page = TRY(store.source().scan(page.next_cursor, 1));
    if (page.orders.empty()) continue;
    TRY(store.await_relay(stop));
    return &store.ref_search();
  }
  return nullptr;
}

Result<Exit> preview(const Plan& plan, const Arguments& arguments, const Settings& settings) {
  const bool as_json = arguments.has("--json");
  fmt::print(as_json ? stderr : stdout, "{}", text_of(plan));
  const importer::DryRunResult dry_run_result =
      TRY(importer::dry_run(plan, thread_count(settings)));
  for (const std::string& reason : dry_run_result.first_reasons) print_error("rejected: " + reason);
  fmt::print("{}", as_json ? json_of(dry_run_result) : text_of(dry_run_result));
  return dry_run_result.counts.rejected == 0 ? Exit::kDone : Exit::kFoundFaults;
}

Result<> report_rejects(const Plan& plan, const JobStore& job_store, const Job& job,
                        const Arguments& arguments) {
  const importer::WrittenRejects written =
      TRY(importer::write_rejects(plan, job_store, job, arguments.text("--rejects")));
  if (written.first_reasons.empty()) return {};
  for (const std::string& reason : written.first_reasons) print_error("rejected: " + reason);
  for (const std::filesystem::path& file : written.files) {
    print_error(fmt::format(
        "rejected rows are in {}. Fix them there, and import that file with the same options",
        file.string()));
  }
  return {};
}

Result<Job> run_with_progress(const Job& job, const Plan& plan, const StoreHandle& store,
                              importer::WorkerOptions options) {
  ProgressMeter meter("rows");
  options.progress = [&](const StoredJob& now) {
    meter.show_bar(now.job.counts.rows, plan.rows,
                   now.job.state == JobState::kPaused ? "paused" : "");
  };
  options.shards = TRY(store.shard_count());
  Job ended = TRY(importer::run_job(job, plan, JobStore(store.meta()), store.writer(), options));
  TRY(store.settle(options.stop));
  return ended;
}

Result<Job> start_job(const Plan& plan, Meta& meta, const Arguments& arguments,
                      const Settings& settings) {
  if (!arguments.has("--as-new")) TRY(importer::check_unnumbered_files(plan, meta));
  TRY(importer::remember_unnumbered_files(plan, meta));
  StoredJob stored =
      TRY(importer::join_or_start_job(plan, JobStore(meta), TRY(pace_change_of(arguments))));
  // This process locks the folder, so no other process could resume a paused job.
  if (TRY(store_location(settings)) == StoreLocation::kFolder)
    stored = TRY(JobStore(meta).update(stored.job.id, importer::resume));
  const Job& job = stored.job;
  fmt::print(stderr, "{}Import {}{}\n", text_of(plan), job.id,
             job.next_task == 0
                 ? ""
                 : fmt::format(" goes on after {} rows", with_thousands(job.counts.rows)));
  return job;
}

Result<Exit> import_files(const Arguments& arguments, const Settings& settings) {
  importer::WorkerOptions options = TRY(work_options(arguments, settings));
  TRY(pace_change_of(arguments));
  const Result<Plan> planned = plan_of(arguments, settings);
  if (!planned) return last_line_of(planned.error());
  const Plan& plan = *planned;
  if (arguments.has("--dry-run")) {
    TRY(preview_policy(plan, settings, options));
    return preview(plan, arguments, settings);
  }
  if (const auto path = arguments.text("--rejects")) TRY(importer::check_rejects_path(*path, plan));

  const std::stop_source stop;
  const std::jthread signal_watch = StopSignals().forward_to(stop);
  options.stop = stop.get_token();
  const StoreHandle store = TRY(StoreHandle::open(settings, IfMissing::kCreate));
  options.stored_refs = TRY(stored_refs_of(store, options.stop));
  TRY(check_policy(plan, store, options));
  const Job job = TRY(start_job(plan, store.meta(), arguments, settings));
  const Result<Job> ended = run_with_progress(job, plan, store, options);

  const bool has_failed = !ended && importer::is_transient(ended.error());
  const Result<> reported =
      has_failed ? Result<>() : report_rejects(plan, JobStore(store.meta()), job, arguments);
  if (!reported) print_error(reported.error().message);
  if (!ended) {
    print_error(ended.error().message);
    print_error("the import stopped. The same command goes on from here, and stores nothing twice");
    return Exit::kFailed;
  }
  fmt::print("{}", arguments.has("--json") ? json_of(ended->counts) : text_of(ended->counts));
  if (ended->state == JobState::kCancelled)
    print_error("the import was cancelled. What it stored stays");
  if (ended->state == JobState::kCancelled || !reported) return Exit::kFailed;
  return ended->counts.rejected == 0 ? Exit::kDone : Exit::kFoundFaults;
}

std::vector<Flag> import_flags() {
  std::vector<Flag> flags{
      {"FILE", "", "CSV or JSON, packed or not; a folder; or - for standard input",
       Occurs::kOnceOrMore},
      {"--dry-run", "", "Show the mapping, the first orders and the totals; write nothing"}};
  std::ranges::copy(choice_flags(), std::back_inserter(flags));
  flags.insert(
      flags.end(),
      {{"--as-new", "", "Load a changed file that has no order numbers"},
       {"--rejects", "FILE", "Where rejected rows go (default rejects-JOB.csv)"},
       {"--max-rejects", "N", "Stop when more rows are rejected (default 100000)"},
       {"--retry-for", "SECONDS", "How long the store may fail before it stops (default 30)"}});
  std::ranges::copy(pace_flags(), std::back_inserter(flags));
  flags.push_back(kJsonFlag);
  return flags;
}

}  // namespace

Subcommand import_command() {
  return {.name = "import",
          .summary = "Load orders from files",
          .examples = {"orderbase import sales.csv --set symbol=GBP --dry-run",
                       "orderbase import exports/ --data ./orders --map 'buyer=Bill to'",
                       "orderbase import today.jsonl.gz --update"},
          .flags = import_flags(),
          .settings = {"server", "data", "store", "shards", "redis", "memory", "timezone"},
          .run = import_files};
}

}  // namespace orderbase::cli
