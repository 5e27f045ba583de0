#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "json/writer.h"

namespace orderbase {

// The status that refunds all that is left, in any lifecycle that has it.
inline constexpr std::string_view kRefundedStatus = "refunded";
inline constexpr std::string_view kDefaultExpiredStatus = "cancelled";

// The statuses that an order can have, which of them settle, and what follows what.
class Lifecycle {
 public:
  struct Status {
    std::string name;
    bool settles = false;
    std::vector<std::string> next;  // none: the status is final
  };

  // pending, paid, shipped, delivered, completed, cancelled and refunded.
  Lifecycle();
  // `initial` is the status of an order created without one. `expired` is the status that an order
  // takes at its `expires_at`, which must not settle.
  static Result<Lifecycle> define(std::vector<Status> statuses, std::string initial,
                                  std::optional<std::string> expired = std::nullopt);

  const std::string& initial() const { return initial_; }
  const std::string& expired() const { return expired_; }
  // False if no status was named for expired orders, and the default one does not exist or settles.
  bool can_expire() const { return find(expired_) != nullptr && !settles(expired_); }
  const std::vector<Status>& statuses() const { return statuses_; }
  std::vector<std::string> names() const;
  // The same lifecycle with every list sorted by name, so that two can be compared.
  Lifecycle sorted() const;
  // Refuses a status that is not defined, and lists those that are.
  Result<> check(std::string_view status, std::string_view param) const;

  // All false for a status that is not defined, which an order may keep from an earlier lifecycle.
  bool settles(std::string_view status) const;
  bool is_final(std::string_view status) const;
  bool allows(std::string_view from, std::string_view to) const;
  // Whether `to` can be reached in one move or several.
  bool leads(std::string_view from, std::string_view to) const;

  bool is_open(std::string_view status) const { return !settles(status) && !is_final(status); }

 private:
  const Status* find(std::string_view name) const;

  std::vector<Status> statuses_;
  std::string initial_;
  std::string expired_{kDefaultExpiredStatus};
};

// Writes "expired" only if it is not the default, so that the stored text of a lifecycle holds.
void write_lifecycle(json::Writer& out, const Lifecycle& lifecycle);

}  // namespace orderbase
