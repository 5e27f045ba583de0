#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "json/document.h"
#include "kafka/topic.h"
#include "store/meta.h"

namespace orderbase::kafka {

struct StoredRecord {
  std::optional<json::Document> document;
  std::uint64_t version = kMissingVersion;
  Timestamp now = 0;
};

// Refuses one in a format after `format`.
Result<StoredRecord> read_record(Meta& meta, const std::string& key, std::uint64_t format);

// How far a topic has the change feed.
struct Place {
  std::string cursor;
  Timestamp whole_at = 0;  // it has every change from before then
  Timestamp epoch = 0;     // rises each time that the feed is published from its start
  // The topic as it was when it had that much. Both are empty until the brokers were asked.
  std::string cluster_id;
  Landmarks landmarks;
};

// The turn to publish to one topic, kept in the store's Meta together with the place. For one
// thread.
class Lease {
 public:
  Lease(Meta& meta, std::string_view topic);

  // Reads the record, and takes the turn unless another server has it.
  Result<bool> try_take();
  // Saves the place and extends the turn, if that is due. Fails once another server has taken over.
  Result<> keep(const Place& place);
  // The same, due or not.
  Result<> save(const Place& place);
  void give_up(const Place& place);

  // As last read or written.
  const Place& place() const { return place_; }
  const std::string& holder() const { return holder_; }
  Timestamp now() const { return now_; }

 private:
  Result<> read();
  Result<> write(const Place& place, Timestamp length_ms);

  Meta& meta_;
  std::string key_;
  std::uint64_t own_token_;

  std::uint64_t version_ = kMissingVersion;
  Timestamp now_ = 0;
  Place place_;
  std::string holder_;
  std::uint64_t token_ = 0;
  Timestamp until_ = 0;
  std::chrono::steady_clock::time_point written_at_;
};

// How long a server keeps its turn or its partitions, and how often it extends that.
inline constexpr Timestamp kLeaseMs = 5'000;
inline constexpr std::chrono::milliseconds kRenewalInterval = std::chrono::seconds(1);

}  // namespace orderbase::kafka
