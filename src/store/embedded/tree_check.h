#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "store/embedded/tree_reader.h"

namespace orderbase::embedded {

// Takes the `what` and the description of a Difference.
using DifferenceSink = std::function<void(std::string_view what, std::string description)>;

// Reports each entry that is missing from `actual`, extra or altered, and each of its summaries
// that is not that of the node below. The trees may differ in shape. Throws MalformedBytes for a
// node that cannot be read.
void compare_trees(const TreeReader& actual, const TreeReader& expected,
                   const DifferenceSink& report);
// The same for some orders only: `expected` has all their entries, sorted. It reads only the nodes
// that those lead to.
void compare_orders(const TreeReader& actual, std::span<const Entry> expected,
                    const DifferenceSink& report);

}  // namespace orderbase::embedded
