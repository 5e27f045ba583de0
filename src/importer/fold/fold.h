#pragma once

#include "base/result.h"
#include "base/time.h"
#include "importer/fold/row_set.h"
#include "orders/command.h"

// This folder turns rows into orders. It groups the rows by order number (groups.h, and
// sorted_groups.h if they are not adjacent), splits each group into row sets (row_set.h), and folds
// a row set into one command.
//
// Survey threads and task threads call it, each with readers of its own. Only temporary files are
// written, so a crash loses nothing.
namespace orderbase::importer {

// Builds the command for a row set: a create, or a restore if the file is an Orderbase export. An
// error names the faulty line, and rejects all the rows.
Result<Command> fold(const RowSet& row_set, const ReadSpec& spec, Timestamp job_start);

// Returns the time for an update that has none. It is the start of the job that first read the row,
// plus a millisecond for each earlier file, so that the last file wins.
Timestamp time_of_update(const RowSet& row_set, const ReadSpec& spec, Timestamp job_start);

}  // namespace orderbase::importer
