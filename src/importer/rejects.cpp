#include "importer/rejects.h"

#include <cerrno>
#include <system_error>

#include <fmt/format.h>

namespace orderbase::importer {

Result<RejectsFile> RejectsFile::create(const std::filesystem::path& path, const Table& source) {
  RejectsFile file(path, source.delimiter());
  file.write(kRejectColumns[0], kRejectColumns[1], source.header());
  TRY(file.flush());
  return file;
}

void RejectsFile::add(const Rows& rows, std::string_view reason) {
  const std::string quoted_reason = quoted_cell(reason);
  for (const Record& row : rows) write(std::to_string(row.line), quoted_reason, row);
}

Result<> RejectsFile::flush() {
  if (out_.flush()) return {};
  return Error{ErrorCode::kUnavailable, fmt::format("cannot write {}: {}", path_.string(),
                                                    std::generic_category().message(errno))};
}

void RejectsFile::write(std::string_view line, std::string_view reason, const Record& record) {
  out_ << line << delimiter_ << reason << delimiter_ << record.text << '\n';
}

}  // namespace orderbase::importer
