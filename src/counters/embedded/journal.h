#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "base/time.h"
#include "counters/tiers.h"
#include "counters/writes.h"

namespace orderbase::counters::embedded {

// The journal holds requests, not their effects, and so also those that were refused. Replaying
// them decides each as it was decided before, which makes the rules part of the stored format.
struct Entry {
  std::variant<Write, Floors> change;
  Timestamp now = 0;

  std::string encode() const;
  // Throws MalformedBytes.
  static Entry decode(std::string_view bytes);
};

}  // namespace orderbase::counters::embedded
