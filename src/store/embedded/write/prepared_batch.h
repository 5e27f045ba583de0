#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "store/embedded/read/snapshot.h"
#include "store/store.h"

namespace orderbase::embedded {

struct PreparedCommand {
  std::string known_items;           // the encoded items, used if the command creates an order
  std::string ref_key;               // empty if the order has no ref
  std::optional<OrderId> stored_id;  // the order that it changes, if that was found
  std::unique_ptr<Record> stored;    // its record, if that was kept; a later one may follow it
};

// A batch, with the work on it that can be done before it reaches the writer thread.
struct PreparedBatch {
  PreparedBatch(Batch unprepared, const StoreSnapshot& snapshot);

  const CreateOrder* create_at(std::size_t command) const {
    return command < batch.commands.size() ? std::get_if<CreateOrder>(&batch.commands[command])
                                           : nullptr;
  }

  Batch batch;
  std::vector<PreparedCommand> per_command;

 private:
  void read_ahead(const StoreSnapshot& snapshot);
  bool is_probably_stored(std::size_t command, const RefFilter& filter) const;
};

}  // namespace orderbase::embedded
