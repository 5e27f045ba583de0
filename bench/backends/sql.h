#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/backend.h"
#include "base/result.h"
#include "data/orders.h"
#include "data/query.h"
#include "measure/connection.h"

// What the SQL peers share. Each has a folder in bench/sql, with statements of the same names.
namespace orderbase::bench {

// The files of one peer.
struct SqlScripts {
  std::string settings;
  std::string schema;
  // Steps, separated by empty lines in the file, because some cannot share a transaction.
  std::vector<std::string> load;
  std::vector<std::string> warm;  // not timed
  std::string disk;
  std::map<std::string, std::string> statements;  // by name

  static Result<SqlScripts> read(std::string_view peer);

  // Writes orders.tsv in `folder`, which both COPY and LOAD DATA read, and has `execute` run the
  // schema and every step.
  Result<Loaded> load_orders(const std::filesystem::path& folder, const Orders& orders,
                             std::uint64_t count,
                             const std::function<Result<>(const std::string&)>& execute) const;
};

// Returns the statements of a file, by the `-- name:` line above each.
std::map<std::string, std::string> named_statements(const std::string& text);

// Turns the cells of a batch's orders into the parameters of the statement `create_batch`.
using BatchEncoder = std::vector<std::string> (*)(std::span<const Row> orders);

Request sql_request(const Query& query, BatchEncoder encode_batch);

Result<> check_row_count(const Request& request, std::size_t rows);

// The only cell of an answer.
Result<std::string> single_value(const Answer& answer);

// The peers need a password, because other users of the machine can reach a loopback port.
std::string random_password();

}  // namespace orderbase::bench
