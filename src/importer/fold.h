#pragma once

#include <string_view>

#include "base/result.h"
#include "importer/cells.h"
#include "importer/groups.h"
#include "importer/mapping.h"
#include "orders/command.h"
#include "orders/lifecycle.h"

namespace orderbase::importer {

// How the rows of one file are read.
struct Reading {
  Mapping mapping;
  Notation notation;
  Lifecycle lifecycle;  // its statuses are recognised in any case

  // The lifecycle's spelling of a status, or else the text itself.
  std::string status_named(std::string_view text) const;
};

// The order that `rows` make, an item a row. Each must have as many cells as the header. An error
// gives the line at fault, and rejects all of them.
Result<CreateOrder> fold_rows(const Rows& rows, std::string_view ref, const Reading& reading);

}  // namespace orderbase::importer
