#include "importer/jobs/job_store.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/jobs/job_json.h"
#include "json/fields.h"

namespace orderbase::importer {
namespace {

constexpr std::string_view kJobPrefix = "import/job/";
constexpr Timestamp kEndedJobLifetime = Timestamp{7} * 24 * 60 * 60 * 1000;
constexpr std::size_t kRejectsInARecord = 1'000;

std::string job_key(std::string_view id) {
  return fmt::format("{}{}", kJobPrefix, id);
}

std::string rejects_prefix(std::string_view id) {
  return fmt::format("import/rejects/{}/", id);
}

// Returns false if another process changed one of the records first.
Result<bool> try_change(Meta& meta, std::span<const MetaChange> changes) {
  const Result<> changed = meta.change_meta(changes);
  if (changed || changed.error().code == ErrorCode::kVersionConflict) return changed.has_value();
  return changed.error();
}

}  // namespace

Result<StoreTime> scan_meta(
    Meta& meta, std::string prefix,
    const std::function<Result<>(const MetaEntry&, const StoreTime&)>& visit) {
  for (MetaQuery query{std::move(prefix)};;) {
    const MetaPage page = TRY(meta.read_meta(query));
    const StoreTime store_time{page.now, page.incarnation};
    if (page.entries.empty()) return store_time;
    for (const MetaEntry& entry : page.entries) TRY(visit(entry, store_time));
    query.after = page.entries.back().key;
  }
}

Result<StoredJob> JobStore::join_or_start(std::uint64_t fingerprint, Job fresh) const {
  const std::string stem = fmt::format("{:016x}-", fingerprint);
  for (const StoredJob& old : TRY(list())) {
    if (old.job.has_ended() && old.store_time.now - old.job.updated_at > kEndedJobLifetime)
      TRY(remove_job(old));
  }
  for (int lost_replies = 0;;) {
    std::uint64_t last_run = 0;
    std::optional<StoredJob> unfinished;
    const StoreTime now = TRY(scan_meta(
        *meta_, job_key(stem),
        [&](const MetaEntry& entry, const StoreTime& store_time) -> Result<> {
          Job job = TRY(decode_job(entry.value));
          last_run = std::max(last_run, parse_unsigned(job.id.substr(stem.size())).value_or(0));
          if (!job.has_ended()) unfinished = {std::move(job), store_time, entry.version};
          return {};
        }));
    if (unfinished) return *std::move(unfinished);

    fresh.id = stem + std::to_string(last_run + 1);
    fresh.started_at = fresh.updated_at = now.now;
    const std::array start{MetaChange{job_key(fresh.id), encode_job(fresh)}};
    const Result<bool> started = try_change(*meta_, start);
    // As in a failover. The next round finds the job if it was stored.
    if (!started && started.error().code == ErrorCode::kOutcomeUnknown && ++lost_replies < 3)
      continue;
    if (TRY(Result<bool>(started))) return get(fresh.id);
  }
}

Result<StoredJob> JobStore::get(std::string_view id) const {
  const Error missing{ErrorCode::kNotFound, fmt::format("there is no import {}", excerpt(id))};
  const std::string key = job_key(id);
  if (!check_name(key, "id")) return missing;
  const MetaPage page = TRY(meta_->read_meta({.prefix = key, .limit = 1}));
  if (page.entries.empty() || page.entries.front().key != key) return missing;
  const MetaEntry& entry = page.entries.front();
  return StoredJob{TRY(decode_job(entry.value)), {page.now, page.incarnation}, entry.version};
}

Result<std::vector<StoredJob>> JobStore::list() const {
  std::vector<StoredJob> jobs;
  TRY(scan_meta(*meta_, std::string(kJobPrefix),
                [&](const MetaEntry& entry, const StoreTime& store_time) -> Result<> {
                  jobs.push_back({TRY(decode_job(entry.value)), store_time, entry.version});
                  return {};
                }));
  std::ranges::sort(jobs, std::greater<>(),
                    [](const StoredJob& one) { return std::tie(one.job.started_at, one.job.id); });
  return jobs;
}

Result<StoredJob> JobStore::edit(std::string_view id, const Edit& edit) const {
  while (true) {
    StoredJob stored = TRY(get(id));
    const std::string before = encode_job(stored.job);
    std::vector<MetaChange> changes;
    TRY(edit(stored, changes));
    if (changes.empty() && encode_job(stored.job) == before) return stored;
    stored.job.updated_at = stored.store_time.now;
    changes.push_back({job_key(id), encode_job(stored.job), stored.version});
    if (TRY(try_change(*meta_, changes))) return stored;
  }
}

Result<StoredJob> JobStore::update(std::string_view id,
                                   const std::function<Result<>(Job&)>& action) const {
  return edit(id, [&](StoredJob& stored, std::vector<MetaChange>& /*records*/) {
    return action(stored.job);
  });
}

std::vector<MetaChange> JobStore::reject_records(std::string_view id, std::uint64_t task,
                                                 const std::vector<Reject>& rejects) {
  std::vector<MetaChange> records;
  for (std::size_t first = 0; first < rejects.size(); first += kRejectsInARecord) {
    std::string text;
    json::Writer out(text);
    out.begin_object().key("format").number(kRecordFormat).key("task").number(task);
    out.key("reasons").begin_object();
    for (std::size_t i = first; i < std::min(rejects.size(), first + kRejectsInARecord); ++i) {
      out.escaped_key(std::to_string(rejects[i].row_set)).string(rejects[i].reason);
    }
    out.end_object().end_object();
    records.push_back(
        {fmt::format("{}{:010}/{:015}", rejects_prefix(id), task, rejects[first].row_set), text});
  }
  return records;
}

Result<> JobStore::for_each_reject(
    std::string_view id, const std::function<Result<>(std::uint64_t, const Reject&)>& visit) const {
  TRY(scan_meta(
      *meta_, rejects_prefix(id),
      [&](const MetaEntry& entry, const StoreTime& /*store_time*/) -> Result<> {
        const json::Document record = TRY(parse_record(entry.value));
        const std::uint64_t task = TRY(json::count_member(record.root(), "task"));
        for (const json::Value reason : TRY(json::member(record.root(), "reasons"))) {
          TRY(visit(task, {parse_unsigned(reason.key()).value_or(0), std::string(reason.text())}));
        }
        return {};
      }));
  return {};
}

// Removes all records in one change, because a later job may get the same id.
Result<> JobStore::remove_job(const StoredJob& stored) const {
  std::vector<MetaChange> removals;
  TRY(scan_meta(*meta_, rejects_prefix(stored.job.id),
                [&](const MetaEntry& entry, const StoreTime& /*store_time*/) {
                  removals.push_back({entry.key, std::nullopt, entry.version});
                  return Result<>();
                }));
  removals.push_back({job_key(stored.job.id), std::nullopt, stored.version});
  TRY(try_change(*meta_, removals));
  return {};
}

}  // namespace orderbase::importer
