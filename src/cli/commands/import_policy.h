#pragma once

#include "base/result.h"
#include "cli/config/settings.h"
#include "cli/wiring/stores.h"
#include "importer/plan/plan.h"
#include "importer/worker/worker.h"

// Stops an import that the store's rules or closed books do not allow.
namespace orderbase::cli {

Result<> check_policy(const importer::Plan& plan, const StoreHandle& store,
                      const importer::WorkerOptions& options);

// The same for a dry run, which needs no store. It only warns if it cannot ask one.
Result<> preview_policy(const importer::Plan& plan, const Settings& settings,
                        importer::WorkerOptions options);

}  // namespace orderbase::cli
