#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "base/result.h"
#include "base/time.h"
#include "importer/fold.h"
#include "importer/mapping.h"
#include "importer/summary.h"
#include "importer/survey.h"
#include "orders/lifecycle.h"
#include "store/store.h"

// Loads a CSV file of orders, in stages that each know only the one before:
//
//   LineReader -> CsvReader -> Table -> GroupReader -> fold_rows -> Loader -> OrderWriter
//   lines         records      rows     an order's     orders       batches
//                                       rows
namespace orderbase::importer {

class Loader;

struct Options {
  std::filesystem::path file;
  std::optional<char> delimiter;
  Choices choices;
  TimeZone timezone;
  Lifecycle lifecycle;
  bool store_has_this_lifecycle = false;  // a server may have another
  std::optional<std::filesystem::path> rejects;
  std::size_t batch_orders = 1'000;
  // For rows that wait for the rest of their order.
  std::size_t max_held_bytes = std::size_t{128} << 20;
};

class Import {
 public:
  // Reads the whole file and writes nothing. Whatever in the file or the options would stop
  // the import is an error here, with the file's name and the way to mend it.
  static Result<Import> prepare(Options options);

  const Mapping& mapping() const { return reading_.mapping; }
  std::uint64_t rows() const { return survey_.rows; }

  // Stores every order that is not stored yet. An error is a failure of the store, the connection
  // or a file: what was stored stays, and running again is safe.
  Result<Summary> run(OrderWriter& writer, Progress progress = {}) const;

 private:
  Import(Options options, Reading reading, Survey survey)
      : options_(std::move(options)), reading_(std::move(reading)), survey_(std::move(survey)) {}

  static Result<Import> survey_file(Options options);

  Result<> load(Group group, Loader& loader) const;
  Result<> load_order(Rows rows, std::string_view ref, Loader& loader) const;
  Result<> check_shape(const Group& group) const;

  Options options_;
  Reading reading_;
  Survey survey_;
};

}  // namespace orderbase::importer
