#include "store/store.h"

#include <future>

namespace orderbase {

BatchResult OrderWriter::write_and_wait(Batch batch) {
  // Shared, because the callback may still be returning when the wait ends.
  const auto outcome = std::make_shared<std::promise<BatchResult>>();
  write(std::move(batch), [outcome](BatchResult result) { outcome->set_value(std::move(result)); });
  return outcome->get_future().get();
}

}  // namespace orderbase
