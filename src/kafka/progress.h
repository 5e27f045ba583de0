#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "kafka/topic.h"
#include "store/meta.h"

// How far a store has read its in topic, and which of its servers reads what. It is one record in
// the store's Meta, so it goes wherever the orders go, and no other store shares it.
namespace orderbase::kafka {

// Messages that Kafka has dropped, perhaps before they were read.
struct Loss {
  Timestamp found_at = 0;
  std::string reason;
  bool stops = false;  // its partition, until the loss is accepted
};

struct Partition {
  std::uint64_t owner = 0;  // the token of the server that reads it
  std::int64_t next = 0;    // each message before it is an order or a dead letter
  // The messages from `next` on that were refused, and so are never decided again. One keeps its
  // reason until its dead letter is sent.
  std::map<std::int64_t, std::optional<Error>> refused;
  std::optional<Loss> loss;

  // These tell whether the partition is still the one that was read.
  Landmark landmark;
  std::optional<std::int64_t> last_offset;
  std::uint64_t last_hash = 0;
  Timestamp latest_time = 0;  // of the messages that were read

  bool is_stopped() const { return loss && loss->stops; }
};

using Partitions = std::map<std::int32_t, Partition>;

struct Progress {
  std::map<std::uint64_t, Timestamp> members;  // each server's token, and the end of its lease
  Partitions partitions;
  std::string foreign_group;  // a consumer group that was found to have another store's offsets
  std::optional<Timestamp> rewound_to;

  Timestamp now = 0;  // the store's, when this was read
  std::uint64_t version = kMissingVersion;
};

Result<Progress> read_progress(Meta& meta, std::string_view topic);

// One server's share of the partitions. For one thread.
class Share {
 public:
  // A store that has only one server needs no leases.
  Share(Meta& meta, std::string topic, bool is_only_server);

  // Drops what was not saved, lets `prepare` change the record, and then gives up and takes
  // partitions so that all servers have as many.
  Result<> join(const std::function<Result<>(Progress&)>& prepare);
  // Saves the partitions and extends the lease. kVersionConflict if they are no longer as this
  // server left them, after which it must join again.
  Result<> save();
  // Saves if the lease is due to be extended.
  Result<> keep();
  void leave();

  // This server's, to be changed and then saved.
  Partitions& partitions() { return partitions_; }
  // All of it, as last saved.
  const Progress& saved() const { return saved_; }
  // False once joining again would change its share.
  bool is_balanced() const;

 private:
  using Change = std::function<Result<>(Progress&)>;

  Result<> update(const Change& change);
  bool is_due_to_us(const Progress& progress, std::int32_t partition) const;

  Meta& meta_;
  std::string topic_;
  bool is_only_server_;
  std::uint64_t token_;
  Partitions partitions_;
  Progress saved_;
  std::chrono::steady_clock::time_point saved_at_;
};

}  // namespace orderbase::kafka
