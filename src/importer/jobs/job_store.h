#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "importer/jobs/job.h"
#include "store/meta.h"

namespace orderbase::importer {

struct StoredJob {
  Job job;
  StoreTime store_time;  // when it was read
  std::uint64_t version = kMissingVersion;
};

// Why one row set of a task was rejected. Only its index is stored, and the rows are read again
// from the source.
struct Reject {
  std::uint64_t row_set = 0;
  std::string reason;
};

// Reads and changes the import jobs of one store.
class JobStore {
 public:
  // Changes the job, and may add records to write in the same change. After a version conflict it
  // is called again with the current job.
  using Edit = std::function<Result<>(StoredJob&, std::vector<MetaChange>&)>;

  explicit JobStore(Meta& meta) : meta_(&meta) {}

  // Returns the unfinished job with this fingerprint, or else stores `fresh` under a new id. It
  // also removes the jobs that ended more than a week ago.
  Result<StoredJob> join_or_start(std::uint64_t fingerprint, Job fresh) const;

  // Fails with kNotFound if there is no such job.
  Result<StoredJob> get(std::string_view id) const;
  // Returns the newest first.
  Result<std::vector<StoredJob>> list() const;

  Result<StoredJob> edit(std::string_view id, const Edit& edit) const;
  // Like edit(), for an action that needs only the job, such as pause() or change_pace().
  Result<StoredJob> update(std::string_view id, const std::function<Result<>(Job&)>& action) const;

  // Encodes rejects as records for an Edit to add. The rejects must be sorted.
  static std::vector<MetaChange> reject_records(std::string_view id, std::uint64_t task,
                                                const std::vector<Reject>& rejects);
  // Calls `visit` with each reject and its task, ordered by task and then by row set.
  Result<> for_each_reject(
      std::string_view id,
      const std::function<Result<>(std::uint64_t, const Reject&)>& visit) const;

 private:
  Result<> remove_job(const StoredJob& stored) const;

  Meta* meta_;
};

// Calls `visit` with each record under the prefix, and with the store's time when it was read.
// Returns the time of the last read.
Result<StoreTime> scan_meta(
    Meta& meta, std::string prefix,
    const std::function<Result<>(const MetaEntry&, const StoreTime&)>& visit);

}  // namespace orderbase::importer
