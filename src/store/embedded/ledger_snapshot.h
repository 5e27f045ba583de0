#pragma once

#include <memory>
#include <stop_token>

#include "store/embedded/read/snapshot.h"
#include "store/store.h"

namespace orderbase::embedded {

// Returns a reader of one snapshot. `owner` keeps the store open for it. A recovery must not wait
// for a slow client, so the reader lets go of both at `closing`, and fails from then on.
std::unique_ptr<LedgerReader> make_ledger_snapshot(std::shared_ptr<const StoreSnapshot> snapshot,
                                                   std::shared_ptr<const void> owner,
                                                   const std::stop_token& closing);

}  // namespace orderbase::embedded
