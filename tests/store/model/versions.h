#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "orders/command.h"

// The model's default lifecycle, and how it builds an order's next version.
namespace orderbase::plain {

enum Stage : std::uint8_t {
  kPending,
  kPaid,
  kShipped,
  kDelivered,
  kCompleted,
  kCancelled,
  kRefunded,
  kUnknown,
};

Stage stage_of(const std::string& status);
bool settles(const std::string& status);
bool is_one_move(const std::string& from, const std::string& to);
bool is_further_on(const std::string& from, const std::string& to);

// The members of `detail`, sorted, after those of `changes` have replaced or removed them.
std::string merged(const std::string& detail, const std::string& changes = "");
// The order after an erasure, without its new version.
Order stripped(Order order, const std::vector<std::string>& keep = {});

// These texts are equal for what a caller would call equal.
std::string by_value(const Items& items);
std::string by_value(const std::vector<Leg>& legs);  // without what is settled or refunded
std::string by_value(const std::vector<RefundLine>& lines);
std::string by_value(std::vector<std::string> tags);
std::string request_of(const Order& order);
std::string details_of(const Order& order);  // all that an erasure can remove

// The legs with their defaults, and with nothing settled or refunded.
std::vector<Leg> legs_of(const Order& order, const std::vector<LegRequest>& requests);
bool is_refunded_in_whole(const Order& order);

void add_refund(Order& order, const Refund& refund);
void add_version(Order& order, const std::string& status, Timestamp at);

bool is_due(const Order& order, Timestamp now);
Order expired(Order order);

}  // namespace orderbase::plain
