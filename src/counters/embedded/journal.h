#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "base/time.h"
#include "counters/tiers.h"
#include "counters/writes.h"

namespace orderbase::counters::embedded {

// The journal holds requests, not their effects, so it includes refused ones. A replay must decide
// each as it was first decided, which makes the rules part of the stored format.
struct JournalEntry {
  std::variant<Write, Floors> change;
  Timestamp now = 0;

  std::string encode() const;
  // Throws MalformedBytes.
  static JournalEntry decode(std::string_view bytes);
};

}  // namespace orderbase::counters::embedded
