#pragma once

#include <span>
#include <vector>

#include "store/embedded/view.h"
#include "store/ref_search.h"

namespace orderbase::embedded {

std::vector<OtherBuyer> read_other_buyers(const View& view, std::span<const RefKey> keys);

}  // namespace orderbase::embedded
