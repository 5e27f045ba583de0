#include "importer/rejects_file.h"

#include <algorithm>
#include <deque>
#include <fstream>
#include <iterator>
#include <map>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

#include "importer/fold/fold.h"
#include "importer/plan/task_reader.h"
#include "importer/rows/reject_format.h"

namespace orderbase::importer {
namespace {

namespace fs = std::filesystem;

const ReadSpec* spec_at(const fs::path& path, const Plan& plan) {
  std::error_code missing;
  if (!fs::exists(path, missing)) return nullptr;
  const auto found = std::ranges::find_if(plan.files, [&](const FilePlan& file) {
    return fs::equivalent(file.spec.source.path, path, missing);
  });
  return found == plan.files.end() ? nullptr : &found->spec;
}

RejectContext context_of(const ReadSpec& spec) {
  return {spec.times.order, spec.decimal_mark, spec.layout.spare_cells, spec.signs,
          spec.layout.has_legs};
}

std::vector<std::string_view> members_in_use(const ReadSpec& spec) {
  std::vector<std::string_view> names;
  for (std::size_t column = 0; spec.layout.is_json() && column < spec.layout.columns.size();
       ++column) {
    if (spec.mapping.reads(column)) names.push_back(spec.layout.columns[column].name);
  }
  return names;
}

// The rejects that share one header. They are collected in a temporary file, because the choice of
// their path depends on their bytes.
class RejectsOutput {
 public:
  RejectsOutput(File spool, const Layout& layout)
      : spool_(std::move(spool)), encoding_(layout.encoding), is_json_(layout.is_json()) {
    write(rejects_header(layout));
  }

  bool is_json() const { return is_json_; }

  void write(std::string_view text) {
    const std::string bytes = encoded(text, encoding_, /*starts_file=*/size_ == 0);
    size_ += std::fwrite(bytes.data(), 1, bytes.size(), spool_.get());
  }

  // Returns false, and leaves the file alone, if it has other content. A prefix of this content is
  // overwritten, because other workers of the job and a second run write the same bytes.
  Result<bool> save_as(const fs::path& path) const {
    if (std::fflush(spool_.get()) != 0 || std::ferror(spool_.get()) != 0)
      return temporary_file_failure();
    std::ofstream(path, std::ios::app).close();
    const bool is_file = fs::is_regular_file(path);
    if (is_file && !starts_with_content_of(path)) return false;
    std::ofstream out(path, std::ios::binary | (is_file ? std::ios::in : std::ios::app));
    if (size_ > 0) out << std::ifstream(path_of(spool_), std::ios::binary).rdbuf();
    if (!out.flush()) return system_failure("cannot write " + path.string());
    return true;
  }

 private:
  bool starts_with_content_of(const fs::path& path) const {
    using Reader = std::istreambuf_iterator<char>;
    std::ifstream theirs(path, std::ios::binary);
    std::ifstream own(path_of(spool_), std::ios::binary);
    return theirs &&
           std::mismatch(Reader(theirs), Reader(), Reader(own), Reader()).first == Reader();
  }

  File spool_;
  std::string encoding_;
  bool is_json_;
  std::uint64_t size_ = 0;
};

class RejectsWriter {
 public:
  RejectsWriter(const Plan& plan, const Job& job, std::optional<fs::path> path)
      : plan_(&plan), job_(job.id), job_start_(job.started_at), path_(std::move(path)) {}

  Result<> add(std::uint64_t task, const Reject& reject) {
    const ReadSpec& spec = plan_->files[plan_->tasks.at(task).file].spec;
    const RowSet row_set = TRY(in_file(spec.source, read_up_to(task, reject.row_set)));
    Rejection rejection{spec.source.name, reject.reason, context_of(spec), members_in_use_};
    if (spec.update) rejection.context.as_of = time_of_update(row_set, spec, job_start_);
    if (row_set.ref_is_made_up) rejection.context.ref = row_set.ref;
    RejectsOutput& output = *TRY(output_for(spec));
    for (const Row& row : row_set.rows) output.write(wrap_reject(row, rejection, spec.layout));
    if (written_.first_reasons.size() < WrittenRejects::kReasons) {
      written_.first_reasons.push_back(fmt::format("{}: {}", spec.source.name, reject.reason));
    }
    return {};
  }

  Result<WrittenRejects> finish() && {
    if (std::error_code missing; outputs_.empty() && path_ && !fs::exists(*path_, missing))
      TRY(output_for(plan_->files.front().spec));
    for (const RejectsOutput& output : outputs_) {
      fs::path path = next_path(output);
      while (!TRY(output.save_as(path))) path = next_path(output);
      written_.files.push_back(std::move(path));
    }
    std::ranges::sort(written_.files);
    return std::move(written_);
  }

 private:
  Result<RowSet> read_up_to(std::uint64_t task, std::uint64_t wanted) {
    if (!reader_ || task != task_) {
      reader_ = TRY(TaskReader::open(*plan_, plan_->tasks[task], {}));
      members_in_use_ = members_in_use(plan_->files[plan_->tasks[task].file].spec);
      task_ = task;
      next_row_set_ = 0;
    }
    while (std::optional<RowSet> row_set = TRY(reader_->next())) {
      if (next_row_set_++ == wanted) return *std::move(row_set);
    }
    return Error{ErrorCode::kInvalidParameter, "the file changed while it was being imported"};
  }

  Result<RejectsOutput*> output_for(const ReadSpec& spec) {
    const std::string key = rejects_header(spec.layout) + context_of(spec).to_string();
    RejectsOutput*& output = outputs_by_format_[key];
    if (output == nullptr) output = &outputs_.emplace_back(TRY(temporary_file()), spec.layout);
    return output;
  }

  fs::path next_path(const RejectsOutput& output) {
    const fs::path first =
        path_.value_or(fmt::format("rejects-{}.{}", job_, output.is_json() ? "jsonl" : "csv"));
    while (true) {
      fs::path path = first;
      if (++paths_ > 1) {
        path.replace_filename(
            fmt::format("{}-{}{}", first.stem().string(), paths_, first.extension().string()));
      }
      if (spec_at(path, *plan_) == nullptr) return path;
    }
  }

  const Plan* plan_;
  std::string job_;
  Timestamp job_start_;
  std::optional<fs::path> path_;
  std::deque<RejectsOutput> outputs_;
  std::map<std::string, RejectsOutput*> outputs_by_format_;
  int paths_ = 0;
  WrittenRejects written_;

  std::optional<TaskReader> reader_;
  std::vector<std::string_view> members_in_use_;
  std::uint64_t task_ = 0;
  std::uint64_t next_row_set_ = 0;
};

}  // namespace

Result<> check_rejects_path(const fs::path& path, const Plan& plan) {
  if (const ReadSpec* source = spec_at(path, plan);
      source != nullptr && !source->layout.is_rejects) {
    return invalid_parameter("--rejects",
                             "would overwrite a file being imported. Give another name");
  }
  std::error_code missing;
  const fs::path nearest =
      fs::exists(path, missing) ? path : fs::absolute(path, missing).parent_path();
  if (fs::is_directory(path, missing))
    return invalid_parameter("--rejects", "must be a file, not a folder");
  if (access(nearest.c_str(), W_OK) == 0) return {};
  return invalid_parameter("--rejects",
                           system_failure("cannot be written at " + path.string()).message);
}

Result<WrittenRejects> write_rejects(const Plan& plan, const JobStore& job_store, const Job& job,
                                     const std::optional<fs::path>& path) {
  RejectsWriter writer(plan, job, path);
  TRY(job_store.for_each_reject(
      job.id, [&](std::uint64_t task, const Reject& reject) { return writer.add(task, reject); }));
  return std::move(writer).finish();
}

}  // namespace orderbase::importer
