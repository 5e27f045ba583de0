#include "importer/rejects_file.h"

#include <algorithm>
#include <deque>
#include <fstream>
#include <iterator>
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
  return {reading.times.order, reading.decimal_mark, reading.layout.spare_cells, reading.signs};
}

std::vector<std::string_view> members_in_use(const Reading& reading) {
  std::vector<std::string_view> names;
  for (std::size_t column = 0; reading.layout.is_json() && column < reading.layout.columns.size();
       ++column) {
    if (reading.mapping.reads(column)) names.push_back(reading.layout.columns[column].name);
  }
  return names;
}

// The rejects that have one header. They are gathered in a temporary file, since where they may go
// depends on their bytes.
class Sheet {
 public:
  Sheet(File gathered, const Layout& layout)
      : gathered_(std::move(gathered)), encoding_(layout.encoding), is_json_(layout.is_json()) {
    write(rejects_header(layout));
  }

  bool is_json() const { return is_json_; }

  void write(std::string_view text) {
    const std::string bytes = encoded(text, encoding_, /*starts_file=*/size_ == 0);
    size_ += std::fwrite(bytes.data(), 1, bytes.size(), gathered_.get());
  }

  // False if the file has other content, which stays. It may have the start of this one: several
  // workers of a job write the same bytes, and so does a second run.
  Result<bool> save_as(const fs::path& path) const {
    if (std::fflush(gathered_.get()) != 0 || std::ferror(gathered_.get()) != 0)
      return temporary_file_failure();
    std::ofstream(path, std::ios::app).close();
    const bool is_file = fs::is_regular_file(path);
    if (is_file && !starts_with_content_of(path)) return false;
    std::ofstream out(path, std::ios::binary | (is_file ? std::ios::in : std::ios::app));
    if (size_ > 0) out << std::ifstream(path_of(gathered_), std::ios::binary).rdbuf();
    if (!out.flush()) return system_failure("cannot write " + path.string());
    return true;
  }

 private:
  bool starts_with_content_of(const fs::path& path) const {
    using Reader = std::istreambuf_iterator<char>;
    std::ifstream theirs(path, std::ios::binary);
    std::ifstream own(path_of(gathered_), std::ios::binary);
    return theirs &&
           std::mismatch(Reader(theirs), Reader(), Reader(own), Reader()).first == Reader();
  }

  File gathered_;
  std::string encoding_;
  bool is_json_;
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
    Sheet& sheet = *TRY(sheet_for(reading));
    for (const Row& row : candidate.rows) sheet.write(wrap_reject(row, rejection, reading.layout));
    if (written_.first_reasons.size() < WrittenRejects::kReasons) {
      written_.first_reasons.push_back(fmt::format("{}: {}", reading.source.name, reject.reason));
    }
    return {};
  }

  Result<WrittenRejects> finish() && {
    if (std::error_code missing; sheets_.empty() && path_ && !fs::exists(*path_, missing))
      TRY(sheet_for(plan_->files.front().reading));
    for (const Sheet& sheet : sheets_) {
      fs::path path = next_path(sheet);
      while (!TRY(sheet.save_as(path))) path = next_path(sheet);
      written_.files.push_back(std::move(path));
    }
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

  Result<Sheet*> sheet_for(const Reading& reading) {
    const std::string kind = rejects_header(reading.layout) + context_of(reading).to_string();
    Sheet*& sheet = sheets_by_kind_[kind];
    if (sheet == nullptr) sheet = &sheets_.emplace_back(TRY(temporary_file()), reading.layout);
    return sheet;
  }

  fs::path next_path(const Sheet& sheet) {
    const fs::path first =
        path_.value_or(fmt::format("rejects-{}.{}", job_, sheet.is_json() ? "jsonl" : "csv"));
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
  std::deque<Sheet> sheets_;
  std::map<std::string, Sheet*> sheets_by_kind_;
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
