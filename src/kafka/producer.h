#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kafka/handle.h"

namespace orderbase::kafka {

struct Outgoing {
  std::optional<std::string> key;
  std::optional<std::string> value;
  Properties headers;
};

// Sends to one topic. For one thread.
class Producer {
 public:
  struct Hooks {
    // Is called often while it waits for the broker. Its error ends the sending.
    std::function<Result<>()> on_wait;
    // Shortens a message that is too large for the topic. Returns false if it cannot.
    std::function<bool(std::size_t index, Outgoing&)> shorten;
  };

  static Result<Producer> open(const Cluster& cluster, std::string topic);

  // Returns once all in-sync replicas have every message. Some may arrive twice, but the last to
  // arrive for a key is the last that was given. After an error any of them may have arrived.
  Result<> send(std::span<Outgoing> messages, const Hooks& hooks);

 private:
  using Indexes = std::span<const std::size_t>;

  Result<> send_some(std::span<Outgoing> messages, Indexes chosen, const Hooks& hooks);
  // Returns librdkafka's error code for each message.
  Result<std::vector<int>> attempt(std::span<const Outgoing> messages, Indexes chosen,
                                   const Hooks& hooks);

  Cluster cluster_;
  std::string topic_;
  Handle handle_;  // null after a failure
};

}  // namespace orderbase::kafka
