#pragma once

#include "base/result.h"
#include "importer/plan/plan.h"
#include "store/meta.h"

// A row without an order number gets a ref from its file's content, so the rows of a file that has
// been edited would all be stored a second time. The store therefore remembers such files.
namespace orderbase::importer {

// Refuses a file that is not one of those, but has the path of one or many of its rows.
Result<> check_unnumbered_files(const Plan& plan, Meta& meta);

Result<> remember_unnumbered_files(const Plan& plan, Meta& meta);

}  // namespace orderbase::importer
