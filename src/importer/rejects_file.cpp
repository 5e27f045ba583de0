#include "importer/rejects_file.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

#include "importer/plan/fold.h"
#include "importer/plan/task_reader.h"
#include "importer/rows/reject_format.h"

namespace orderbase::importer {
namespace {

namespace fs = std::filesystem;

const Reading* reading_at(const fs::path& path, const Plan& plan) {
  std::error_code missing;
  if (!fs::exists(path, missing)) return nullptr;
  const auto found = std::ranges::find_if(plan.files, [&](const FilePlan& file) {
    return fs::equivalent(file.reading.source.path, path, missing);
  });
  return found == plan.files.end() ? nullptr : &found->reading;
}

RejectContext context_of(const Reading& reading) {
  return {reading.times.order, reading.decimal_mark, reading.layout.spare_cells};
}

std::vector<std::string_view> members_in_use(const Reading& reading) {
  std::vector<std::string_view> names;
  for (std::size_t column = 0; reading.layout.is_json() && column < reading.layout.columns.size();
       ++column) {
    if (reading.mapping.reads(column)) names.push_back(reading.layout.columns[column].name);
  }
  return names;
}

// Several workers may write the same file at once. They write the same bytes, so none empties it:
// each cuts it to its length when it has finished.
class Sheet {
 public:
  Sheet(fs::path path, const Layout& layout) : path_(std::move(path)), encoding_(layout.encoding) {
    std::ofstream(path_, std::ios::app).close();
    out_.open(path_,
              std::ios::binary | (fs::is_regular_file(path_) ? std::ios::in : std::ios::app));
    write(rejects_header(layout));
  }

  void write(std::string_view text) {
    const std::string bytes = encoded(text, encoding_, /*starts_file=*/size_ == 0);
    out_ << bytes;
    size_ += bytes.size();
  }

  Result<fs::path> close() {
    if (!out_.flush()) return system_failure("cannot write " + path_.string());
    std::error_code is_no_file;
    fs::resize_file(path_, size_, is_no_file);
    return path_;
  }

 private:
  fs::path path_;
  std::string encoding_;
  std::ofstream out_;
  std::uint64_t size_ = 0;
};

class RejectsWriter {
 public:
  RejectsWriter(const Plan& plan, const Job& job, std::optional<fs::path> path)
      : plan_(&plan), job_(job.id), job_start_(job.started_at), path_(std::move(path)) {}

  Result<> add(std::uint64_t task, const Reject& reject) {
    const Reading& reading = plan_->files[plan_->tasks.at(task).file].reading;
    const Candidate candidate = TRY(in_file(reading.source, read_up_to(task, reject.candidate)));
    Rejection rejection{reading.source.name, reject.reason, context_of(reading), members_in_use_};
    if (reading.update) rejection.context.as_of = time_of_update(candidate, reading, job_start_);
    if (candidate.ref_is_made_up) rejection.context.ref = candidate.ref;
    Sheet& sheet = sheet_for(reading);
    for (const Row& row : candidate.rows) sheet.write(wrap_reject(row, rejection, reading.layout));
    if (written_.first_reasons.size() < WrittenRejects::kReasons) {
      written_.first_reasons.push_back(fmt::format("{}: {}", reading.source.name, reject.reason));
    }
    return {};
  }

  Result<WrittenRejects> finish() && {
    // An earlier run's rejects must not pass for this one's.
    if (sheets_.empty() && path_ && reading_at(*path_, *plan_) == nullptr) {
      sheet_for(plan_->files.front().reading);
    }
    for (auto& [kind, sheet] : sheets_) written_.files.push_back(TRY(sheet.close()));
    std::ranges::sort(written_.files);
    return std::move(written_);
  }

 private:
  Result<Candidate> read_up_to(std::uint64_t task, std::uint64_t wanted) {
    if (!reader_ || task != task_) {
      reader_ = TRY(TaskReader::open(*plan_, plan_->tasks[task], {}));
      members_in_use_ = members_in_use(plan_->files[plan_->tasks[task].file].reading);
      task_ = task;
      next_candidate_ = 0;
    }
    while (std::optional<Candidate> candidate = TRY(reader_->next())) {
      if (next_candidate_++ == wanted) return *std::move(candidate);
    }
    return Error{ErrorCode::kInvalidParameter, "the file changed while it was being imported"};
  }

  Sheet& sheet_for(const Reading& reading) {
    const std::string kind = rejects_header(reading.layout) + context_of(reading).to_string();
    const auto found = sheets_.find(kind);
    if (found != sheets_.end()) return found->second;
    return sheets_.try_emplace(kind, next_path(reading.layout), reading.layout).first->second;
  }

  fs::path next_path(const Layout& layout) {
    const fs::path first =
        path_.value_or(fmt::format("rejects-{}.{}", job_, layout.is_json() ? "jsonl" : "csv"));
    while (true) {
      fs::path path = first;
      if (++paths_ > 1) {
        path.replace_filename(
            fmt::format("{}-{}{}", first.stem().string(), paths_, first.extension().string()));
      }
      if (reading_at(path, *plan_) == nullptr) return path;
    }
  }

  const Plan* plan_;
  std::string job_;
  Timestamp job_start_;
  std::optional<fs::path> path_;
  std::map<std::string, Sheet> sheets_;
  int paths_ = 0;
  WrittenRejects written_;

  std::optional<TaskReader> reader_;
  std::vector<std::string_view> members_in_use_;
  std::uint64_t task_ = 0;
  std::uint64_t next_candidate_ = 0;
};

}  // namespace

Result<> check_rejects_path(const fs::path& path, const Plan& plan) {
  if (const Reading* source = reading_at(path, plan);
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

Result<WrittenRejects> write_rejects(const Plan& plan, const JobBook& book, const Job& job,
                                     const std::optional<fs::path>& path) {
  RejectsWriter writer(plan, job, path);
  TRY(book.for_each_reject(
      job.id, [&](std::uint64_t task, const Reject& reject) { return writer.add(task, reject); }));
  return std::move(writer).finish();
}

}  // namespace orderbase::importer
