#pragma once

#include "base/result.h"
#include "importer/plan/plan.h"
#include "store/meta.h"

// A row without an order number gets a ref from its file's content. After an edit, all rows of the
// file would get new refs and be stored twice, so the store remembers such files.
namespace orderbase::importer {

// Refuses a file that differs from every remembered one, but has the path of one or many of its
// rows.
Result<> check_unnumbered_files(const Plan& plan, Meta& meta);

Result<> remember_unnumbered_files(const Plan& plan, Meta& meta);

}  // namespace orderbase::importer
