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
  Moment moment;  // when it was read
  std::uint64_t version = kMissingVersion;
};

// Why a candidate of a task was rejected. Its rows are read again from the source.
struct Reject {
  std::uint64_t candidate = 0;
  std::string reason;
};

// The import jobs of one store.
class JobBook {
 public:
  // Changes the job, and may add records that are to be written with it. It is called again, on the
  // job as it is then, whenever another process was quicker.
  using Edit = std::function<Result<>(StoredJob&, std::vector<MetaChange>&)>;

  explicit JobBook(Meta& meta) : meta_(&meta) {}

  // The unfinished job of these files and options, or else `fresh` with an id. Starting one also
  // forgets the jobs that ended more than a week ago.
  Result<StoredJob> join_or_start(std::uint64_t fingerprint, Job fresh) const;

  // kNotFound if there is none.
  Result<StoredJob> get(std::string_view id) const;
  // The newest first.
  Result<std::vector<StoredJob>> list() const;

  Result<StoredJob> edit(std::string_view id, const Edit& edit) const;
  // For an operator's pause, resume, cancel or change_pace.
  Result<StoredJob> steer(std::string_view id, const std::function<Result<>(Job&)>& action) const;

  // The records that keep rejects, which must be in order, for an Edit to add.
  static std::vector<MetaChange> reject_records(std::string_view id, std::uint64_t task,
                                                const std::vector<Reject>& rejects);
  // Calls `visit` with a task and a reject, in the order of both.
  Result<> for_each_reject(
      std::string_view id,
      const std::function<Result<>(std::uint64_t, const Reject&)>& visit) const;

 private:
  Result<> forget(const StoredJob& stored) const;

  Meta* meta_;
};

// Calls `visit` with each record that has the prefix, and the moment at which it was read. Returns
// the last such moment.
Result<Moment> scan_meta(Meta& meta, std::string prefix,
                         const std::function<Result<>(const MetaEntry&, const Moment&)>& visit);

}  // namespace orderbase::importer
