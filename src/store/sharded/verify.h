#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "store/sharded/feed.h"
#include "store/sharded/inspection.h"
#include "store/store.h"

namespace orderbase::sharded {

// Goes on from where a check of the same kind was interrupted. Throws a Failure.
VerifyReport run_verify(Inspection inspection, const VerifyOptions& options, const Feed& feed,
                        Meta& meta);

}  // namespace orderbase::sharded
