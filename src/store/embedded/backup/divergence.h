#pragma once

#include "base/time.h"
#include "store/embedded/folder/folder.h"

namespace orderbase::embedded::backup {

// Lets a folder go its own way from a store that kept running, whose clients hold later cursors and
// ids. The folder then refuses all those cursors, and gives out none of those ids. The other store
// had reached `its_end`, or this folder's end, `elapsed` ago. Throws a kv::Failure.
void diverge_from_original(const Folder& folder, Timestamp elapsed, Position its_end = 0);

}  // namespace orderbase::embedded::backup
