#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <mysql.h>

#include "store/sharded/rows.h"

namespace orderbase::mysql {

// Rows as the arrays of a bulk statement, one for each column. The rows must outlive it.
class Parameters {
 public:
  Parameters(std::span<const sharded::Column> columns, std::span<const sharded::Row> rows);

  MYSQL_BIND* bindings() { return bindings_.data(); }

 private:
  struct Array {
    MYSQL_BIND bind(sharded::Kind kind, std::span<const sharded::Row> rows, std::size_t cell);

    std::vector<std::uint64_t> numbers;
    std::vector<MYSQL_TIME> times;
    std::vector<const void*> addresses;  // of the times or the texts
    std::vector<unsigned long> sizes;
  };

  std::vector<Array> arrays_;
  std::vector<MYSQL_BIND> bindings_;
};

}  // namespace orderbase::mysql
