// The routes that show and control import jobs. `orderbase import` does the jobs' work.

#include <algorithm>

#include "api/handlers/handlers.h"
#include "api/request/replies.h"
#include "importer/jobs/job_json.h"
#include "importer/jobs/job_store.h"

namespace orderbase::api {
namespace {

using importer::Job;
using importer::JobStore;
using importer::StoredJob;

void write_stored(json::Writer& out, const StoredJob& stored) {
  importer::write_job(out, stored.job, stored.store_time);
}

Result<> update_job(const StoreCall& call, std::function<Result<>(Job&)> action) {
  return call.use_meta([id = std::string(call.argument),
                        action = std::move(action)](Store& store) -> Result<http::Response> {
    const StoredJob stored = TRY(JobStore(store).update(id, action));
    return json_reply([&](json::Writer& out) { write_stored(out, stored); });
  });
}

// A cursor sorts in the same order as the list, so it still works after its job has been deleted.
std::string cursor_of(const StoredJob& stored) {
  return to_hex(format_time(stored.job.started_at) + stored.job.id);
}

}  // namespace

Result<> list_imports(const StoreCall& call) {
  const std::size_t limit = TRY(call.query.limit());
  const std::string cursor(call.query.cursor());
  if (!cursor.empty() &&
      !parse_time(from_hex(cursor).value_or("").substr(0, kTimeTextBytes), "cursor")) {
    return invalid_parameter("cursor", "is not a next_cursor of this list");
  }
  return call.use_meta([limit, cursor](Store& store) -> Result<http::Response> {
    std::vector<StoredJob> jobs = TRY(JobStore(store).list());
    std::erase_if(
        jobs, [&](const StoredJob& job) { return !cursor.empty() && cursor_of(job) >= cursor; });
    const std::optional<std::string> next =
        jobs.size() > limit ? std::optional(cursor_of(jobs[limit - 1])) : std::nullopt;
    jobs.resize(std::min(jobs.size(), limit));
    return json_reply([&](json::Writer& out) {
      out.begin_object();
      write_data(out, jobs, write_stored);
      write_next_cursor(out, next);
      out.end_object();
    });
  });
}

Result<> get_import(const StoreCall& call) {
  return update_job(call, [](Job& /*unchanged*/) { return Result<>(); });
}

Result<> patch_import(const StoreCall& call) {
  const importer::PaceChange change = TRY(importer::parse_pace_change(call.body));
  return update_job(call, [change](Job& job) { return importer::change_pace(job, change); });
}

Result<> pause_import(const StoreCall& call) {
  return update_job(call, importer::pause);
}

Result<> resume_import(const StoreCall& call) {
  return update_job(call, importer::resume);
}

Result<> cancel_import(const StoreCall& call) {
  return update_job(call, importer::cancel);
}

}  // namespace orderbase::api
