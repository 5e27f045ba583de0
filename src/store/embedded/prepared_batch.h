#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/embedded/view.h"
#include "store/store.h"

namespace orderbase::embedded {

// A batch, and the work on it that did not need the writer's thread.
struct PreparedBatch {
  struct Groundwork {
    std::string known_items;         // in case the command creates an order
    std::string ref_key;             // the same; empty without a ref
    std::optional<OrderId> subject;  // the stored order that it is about, if that has been found
  };

  PreparedBatch(Batch unprepared, const Moment& moment);

  const CreateOrder* create_at(std::size_t command) const {
    return command < batch.commands.size() ? std::get_if<CreateOrder>(&batch.commands[command])
                                           : nullptr;
  }

  Batch batch;
  std::vector<Groundwork> groundwork;  // for each command

 private:
  void read_ahead(const Moment& moment);
  bool seems_stored(std::size_t command, const RefFilter& filter) const;
};

}  // namespace orderbase::embedded
