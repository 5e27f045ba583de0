#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "store/embedded/tree/reader.h"

namespace orderbase::embedded {

// Takes the `what` and the description of a Difference.
using DifferenceSink = std::function<void(std::string_view what, std::string description)>;

// Reports each entry of `actual` that is missing, extra or altered, and each summary that does not
// match its subtree. The trees may differ in shape. Throws MalformedBytes for an unreadable node.
void compare_trees(const TreeReader& actual, const TreeReader& expected,
                   const DifferenceSink& report);
// The same for some orders only. `expected` is sorted. It has all their entries, and a removal for
// any that must be gone. Only the nodes on the paths to those are read.
void compare_orders(const TreeReader& actual, std::span<const Entry> expected,
                    const DifferenceSink& report);

}  // namespace orderbase::embedded
