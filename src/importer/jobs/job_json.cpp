#include "importer/jobs/job_json.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.h"
#include "json/fields.h"

namespace orderbase::importer {
namespace {

template <typename Owner>
struct CountField {
  std::string_view name;
  std::uint64_t Owner::*value;
};

constexpr auto kImportCounts =
    std::to_array<CountField<ImportCounts>>({{"rows", &ImportCounts::rows},
                                             {"created", &ImportCounts::created},
                                             {"exists", &ImportCounts::exists},
                                             {"updated", &ImportCounts::updated},
                                             {"rejected", &ImportCounts::rejected},
                                             {"skipped", &ImportCounts::skipped}});
constexpr auto kSizeCounts = std::to_array<CountField<Job>>(
    {{"file_count", &Job::file_count}, {"total_rows", &Job::total_rows}, {"tasks", &Job::tasks}});
constexpr auto kProgressCounts = std::to_array<CountField<Job>>(
    {{"next_task", &Job::next_task}, {"last_epoch", &Job::last_epoch}});
constexpr auto kLeaseCounts =
    std::to_array<CountField<TaskLease>>({{"task", &TaskLease::task},
                                          {"done", &TaskLease::done},
                                          {"epoch", &TaskLease::epoch},
                                          {"incarnation", &TaskLease::incarnation}});

template <typename Owner, typename Counts>
void write_counts(json::Writer& out, const Owner& owner, const Counts& counts) {
  for (const auto& count : counts) out.escaped_key(count.name).number(owner.*count.value);
}

template <typename Owner, typename Counts>
Result<> read_counts(json::Value object, Owner& owner, const Counts& counts) {
  for (const auto& count : counts) owner.*count.value = TRY(json::count_member(object, count.name));
  return {};
}

Result<Timestamp> time_member(json::Value object, std::string_view key) {
  return parse_time(TRY(json::text_member(object, key)), key);
}

// Decimal::parse cannot be used, because a total may have more digits than an amount.
Decimal read_total(std::string_view text) {
  const std::size_t point = text.find('.');
  Decimal units;
  for (const char c : text) {
    if (c >= '0' && c <= '9') units = units * Decimal(10) + Decimal(c - '0');
  }
  const auto scale =
      static_cast<int>(point == std::string_view::npos ? 0 : text.size() - point - 1);
  return units * Decimal(text.starts_with('-') ? -1 : 1, scale);
}

void write_sums(json::Writer& out, const ImportCounts::Sums& sums) {
  out.begin_object();
  for (const auto& [symbol, sum] : sums) out.escaped_key(symbol).decimal(sum);
  out.end_object();
}

// The settled sums are an array in the order of the totals, because the record would be too large
// with each symbol twice.
void write_stored_counts(json::Writer& out, const ImportCounts& counts) {
  write_counts(out, counts, kImportCounts);
  write_sums(out.key("totals"), counts.totals);
  out.key("settled").begin_array();
  for (const auto& [symbol, sum] : counts.settled) out.decimal(sum);
  out.end_array();
}

// Writes the members that the stored and the public form share.
void write_description(json::Writer& out, const Job& job) {
  out.key("files").begin_array();
  for (const std::string& file : job.files) out.string(file);
  out.end_array();
  write_counts(out, job, kSizeCounts);
  write_counts(out, job.pace, kPaceSettings);
  out.key("started_at").time(job.started_at);
  out.key("updated_at").time(job.updated_at);
  job.error.empty() ? out.key("error").null() : out.key("error").string(job.error);
}

Result<> read_description(json::Value object, Job& job) {
  for (const json::Value file : TRY(json::member(object, "files")))
    job.files.emplace_back(file.text());
  TRY(read_counts(object, job, kSizeCounts));
  TRY(read_counts(object, job.counts, kImportCounts));
  for (const json::Value total : TRY(json::member(object, "totals"))) {
    job.counts.totals.emplace(total.key(), read_total(total.text()));
  }
  if (const std::optional<json::Value> settled = object.find("settled")) {
    auto total = job.counts.totals.begin();
    for (const json::Value sum : *settled) {
      if (total != job.counts.totals.end())
        job.counts.settled.emplace((total++)->first, read_total(sum.text()));
    }
  }
  TRY(read_counts(object, job.pace, kPaceSettings));
  job.started_at = TRY(time_member(object, "started_at"));
  job.updated_at = TRY(time_member(object, "updated_at"));
  if (const auto error = object.find("error"); error && !error->is_null())
    job.error = error->text();
  return {};
}

Result<TaskLease> read_task_lease(json::Value object) {
  TaskLease lease;
  lease.holder = TRY(json::text_member(object, "worker"));
  lease.expires = TRY(time_member(object, "expires"));
  TRY(read_counts(object, lease, kLeaseCounts));
  return lease;
}

}  // namespace

Result<json::Document> parse_record(std::string_view text) {
  json::Document record = TRY(json::Document::parse(text));
  const std::uint64_t format = TRY(json::count_member(record.root(), "format"));
  if (format <= kRecordFormat) return record;
  return Error{ErrorCode::kUnsupported,
               fmt::format("a newer Orderbase wrote this import's records, in format {}; this one "
                           "reads up to {}",
                           format, kRecordFormat)};
}

std::string encode_job(const Job& job) {
  std::string text;
  json::Writer out(text);
  out.begin_object().key("format").number(kRecordFormat).key("id").string(job.id);
  out.key("state").string(kStateNames[static_cast<std::size_t>(job.state)]);
  write_description(out, job);
  write_stored_counts(out, job.counts);
  write_counts(out, job, kProgressCounts);
  out.key("leases").begin_array();
  for (const TaskLease& lease : job.leases) {
    out.begin_object().key("worker").string(lease.holder).key("expires").time(lease.expires);
    write_counts(out, lease, kLeaseCounts);
    out.end_object();
  }
  out.end_array().end_object();
  return text;
}

Result<Job> decode_job(std::string_view text) {
  const json::Document record = TRY(parse_record(text));
  const json::Value object = record.root();
  Job job{.id = TRY(json::text_member(object, "id"))};
  const auto* state = std::ranges::find(kStateNames, TRY(json::text_member(object, "state")));
  if (state == kStateNames.end())
    return Error{ErrorCode::kInvalidJson, "an import has an unknown state"};
  job.state = static_cast<JobState>(state - kStateNames.begin());
  TRY(read_description(object, job));
  TRY(read_counts(object, job, kProgressCounts));
  for (const json::Value lease : TRY(json::member(object, "leases"))) {
    job.leases.push_back(TRY(read_task_lease(lease)));
  }
  return job;
}

void write_import_counts(json::Writer& out, const ImportCounts& counts) {
  write_counts(out, counts, kImportCounts);
  write_sums(out.key("totals"), counts.totals);
  write_sums(out.key("settled"), counts.settled);
}

std::string_view shown_state(const Job& job, const StoreTime& store_time) {
  if (job.state == JobState::kRunning && job.live_leases(store_time) == 0) return "stopped";
  return kStateNames[static_cast<std::size_t>(job.state)];
}

void write_job(json::Writer& out, const Job& job, const StoreTime& store_time) {
  out.begin_object().key("id").string(job.id).key("state").string(shown_state(job, store_time));
  write_description(out, job);
  write_import_counts(out, job.counts);
  out.key("tasks_done").number(job.next_task - job.leases.size());
  std::set<std::string_view> workers;
  for (const TaskLease& lease : job.leases) {
    if (lease.is_live(store_time)) workers.insert(lease.holder);
  }
  out.key("workers").begin_array();
  for (const std::string_view worker : workers) out.string(worker);
  out.end_array().end_object();
}

Result<PaceChange> parse_pace_change(std::string_view body) {
  const json::Document document = TRY(json::Document::parse(body, {.max_bytes = 1024}));
  if (!document.root().is_object())
    return Error{ErrorCode::kInvalidParameter, "expected a JSON object"};
  PaceChange change;
  for (const json::Value member : document.root()) {
    const auto* setting = std::ranges::find(kPaceSettings, member.key(), &PaceSetting::name);
    if (setting == kPaceSettings.end()) {
      return Error{ErrorCode::kInvalidParameter,
                   fmt::format("unknown field {}", excerpt(member.key())),
                   std::string(member.key())};
    }
    if (member.is_null()) continue;
    const std::optional<std::uint64_t> value = parse_unsigned(member.text());
    if (!value || *value < setting->least || *value > setting->most) {
      return invalid_parameter(setting->name, fmt::format("must be a whole number from {} to {}",
                                                          setting->least, setting->most));
    }
    change[static_cast<std::size_t>(setting - kPaceSettings.begin())] = value;
  }
  return change;
}

}  // namespace orderbase::importer
