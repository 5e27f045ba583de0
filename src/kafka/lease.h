#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "store/meta.h"

namespace orderbase::kafka {

// How far a topic has the change feed.
struct Place {
  std::string cursor;
  Timestamp whole_at = 0;  // it has every change from before then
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
  void give_up(const Place& place);

  // As last read or written.
  const Place& place() const { return place_; }
  const std::string& holder() const { return holder_; }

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

// How often a publisher's record is written.
inline constexpr std::chrono::milliseconds kRenewalInterval = std::chrono::seconds(1);

}  // namespace orderbase::kafka
