#pragma once

#include <set>
#include <string>

#include "orders/command.h"
#include "store/store.h"

namespace orderbase {

// The outcomes that a workload has reached. Without it, a test could silently come to cover less.
class Coverage {
 public:
  void note(std::string outcome) { reached_.insert(std::move(outcome)); }
  // Notes the model's answer to a command. `before` is the order that it changed or left, if any.
  void note(const Command& command, const Order* before, const Result<Outcome>& result);

  std::set<std::string> missed(bool is_sharded) const;

 private:
  void note_if(bool holds, const char* outcome);
  void note_last_version(const Order& order);
  void note_update(const Command& command, const Order& before, const Order& order);

  std::set<std::string> reached_;
};

}  // namespace orderbase
