#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "importer/plan/choices.h"
#include "importer/plan/question.h"
#include "importer/plan/reading.h"
#include "importer/plan/survey.h"

// Everything that is settled before an import writes. Each stage knows only the one before it:
//
//   Source -> TextBuffer -> RowReader -> GroupReader -> Candidate  -> fold
//   bytes     UTF-8         rows         one number's   one order's   an order
//                                        rows           rows
namespace orderbase::importer {

struct FilePlan {
  Reading reading;
  Survey survey;
};

// What one thread of one worker does at a time.
struct Task {
  std::size_t file = 0;
  std::optional<std::size_t> piece;  // without one: the file's scattered orders
};

struct Plan {
  std::vector<FilePlan> files;
  std::vector<Task> tasks;
  std::uint64_t rows = 0;
  std::vector<std::string> left_out;  // files that are empty, not named like data, or rejects
  // Plans with the same one make the same candidates in the same tasks, on any machine.
  std::uint64_t fingerprint = 0;
  Questions questions;  // nothing may be written before ask_questions() has passed them
};

// Reads every file through and writes nothing. Whatever in the files or the choices would stop the
// import is an error here, with the file's name and the way to mend it.
Result<Plan> make_plan(std::span<const std::string> names, const Choices& choices,
                       const Lifecycle& lifecycle, const SurveyOptions& options);
Result<Plan> make_plan(const Sources& sources, const Choices& choices, const Lifecycle& lifecycle,
                       const SurveyOptions& options);

// With the file's name in front of its error.
template <typename T>
Result<T> in_file(const Source& source, Result<T> value) {
  if (!value) value.error().message.insert(0, source.name + ": ");
  return value;
}

}  // namespace orderbase::importer
