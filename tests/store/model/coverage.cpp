#include "store/model/coverage.h"

#include <algorithm>

#include "store/harness/describe.h"
#include "store/model/versions.h"

namespace orderbase {

void Coverage::note_if(bool holds, const char* outcome) {
  if (holds) note(outcome);
}

void Coverage::note(const Command& command, const Order* before, const Result<Outcome>& result) {
  note(describe(result));
  if (!result) {
    note(result.error().message);
    note_if(before != nullptr && result.error().details &&
                result.error().details->version > before->version(),
            "refused as expired");
    note_if(std::holds_alternative<RestoreOrder>(command) &&
                result.error().code == ErrorCode::kPeriodClosed,
            "a restore into closed books");
    return;
  }
  const Order& order = *result->order;
  if (result->effect != Effect::kUnchanged) note_last_version(order);
  if (result->effect == Effect::kUpdated) note_update(command, *before, order);
  if (result->effect != Effect::kUnchanged) return;
  note_if(order.version() > before->version(), "unchanged but expired");
  const auto* refund = std::get_if<RefundOrder>(&command);
  note_if(refund != nullptr && !refund->legs.empty(), "a refund of legs repeated");
  const auto* erase = std::get_if<EraseOrder>(&command);
  note_if(erase != nullptr, "an erasure repeated");
}

void Coverage::note_last_version(const Order& order) {
  const Version& version = order.history.back();
  for (const LegPosting& posting : version.legs)
    note(posting.amount.sign() > 0 ? "a leg posted" : "a leg reversed");
  for (const Leg& leg : order.legs)
    note_if(!plain::settles(version.status) && !leg.settled.is_zero(), "a leg kept");
  note_if(!version.holds.empty(), "a hold");
  note_if(version.holds.size() > 1, "several holds");
  note_if(version.overrides, "an override");
  note_if(order.is_mirrored, "mirrored");
}

void Coverage::note_update(const Command& command, const Order& before, const Order& order) {
  if (!before.holds().empty() && order.holds() != before.holds()) {
    note(plain::settles(order.status()) ? "a hold captured"
         : order.holds().empty()        ? "a hold released"
                                        : "a hold changed");
  }
  note_if(plain::by_value(order.legs) != plain::by_value(before.legs), "legs replaced");
  note_if(order.tags != before.tags, "tags replaced");
  note_if(before.expires_at && !order.expires_at, "an expiry cleared");
  if (order.refunds.size() > before.refunds.size()) {
    const Refund& refund = order.refunds[before.refunds.size()];
    note_if(!refund.items.empty(), "a refund of items");
    note_if(refund.ref && refund.amount.is_zero(), "a refund of legs alone");
    note_if(!refund.ref && !refund.legs.empty(), "a mirrored refund of a leg");
  }
  if (std::holds_alternative<RestoreOrder>(command)) {
    note_if(before.history.back().expired, "an expiry replaced");
    return;
  }
  note_if(order.version() == before.version() + 2, "expired and updated");
  note_if(order.is_just_erased() && !plain::details_of(order).empty(), "a detail kept");
}

std::set<std::string> Coverage::missed(bool is_sharded) const {
  std::set<std::string> wanted{
      // Effects and codes.
      "created", "unchanged", "updated", "insufficient_funds", "invalid_parameter",
      "invalid_transition", "not_found", "period_closed", "ref_conflict", "refund_exceeds_amount",
      "too_many_decimals", "version_conflict",
      // Causes of refusals.
      "a leg twice", "a leg of nothing", "a tag twice", "settled legs", "legs not restated",
      "a leg's refunded falls", "more than was bought", "more than the leg", "an unknown leg",
      "a rule's floor", "another history", "a restore into closed books", "refused as expired",
      // Changes to an order.
      "a leg posted", "a leg reversed", "a leg kept", "legs replaced", "a hold", "several holds",
      "a hold captured", "a hold released", "a hold changed", "an override", "mirrored",
      "tags replaced", "a refund of items", "a refund of legs alone", "a refund of legs repeated",
      "a mirrored refund of a leg", "an expiry cleared", "an expiry replaced", "swept",
      "unchanged but expired", "expired and updated", "a detail kept", "an erasure repeated",
      // Batches and the policy.
      "batch undone", "batch repeated", "batch ref_conflict", "policy ok",
      "policy invalid_parameter", "policy not_found"};
  if (is_sharded) wanted.insert({"unsupported", "batch unsupported"});
  std::erase_if(wanted, [&](const std::string& outcome) { return reached_.contains(outcome); });
  return wanted;
}

}  // namespace orderbase
