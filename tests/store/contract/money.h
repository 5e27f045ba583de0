#pragma once

#include <string>
#include <vector>

#include "store/contract/contract.h"

// What the tests of legs, holds, expiry and rules share.
namespace orderbase {

using LegList = std::vector<LegRequest>;

// From the seller to the platform, in the order's symbol.
inline LegRequest fee_leg(std::string_view amount) {
  return {.name = "fee", .to = "platform", .amount = decimal(amount)};
}

// A payment provider's fee, which no reversal gives back.
inline LegRequest card_leg(std::string_view amount) {
  return {.name = "card", .to = "provider", .amount = decimal(amount), .refundable = false};
}

inline LegRequest stock_leg(std::string_view amount) {
  return {"stock", "stock:mug", "sold", "MUG", decimal(amount)};
}

inline Rule floor_for(const std::string& party, std::string_view floor) {
  return {.name = "floor of " + party, .party = party, .min_balance = decimal(floor)};
}

class MoneyContract : public Contract {
 protected:
  void fund(const std::string& party, const std::string& amount,
            const std::string& symbol = "GBP") {
    put(create(
        {.buyer = "bank", .seller = party, .symbol = symbol, .amount = amount, .status = "paid"}));
  }

  void enact(const PolicyChange& change) { must(store().change_policy(change)); }

  // "GBP 10.00 held 2.50" for each symbol.
  Lines funds(std::string_view party) {
    return describe_fully(must(store().balances(party, std::nullopt)));
  }

  // The outcome, and for insufficient_funds also the party, the symbol and what is available.
  std::string verdict(Command command) {
    const Result<Outcome> outcome = send(std::move(command));
    if (outcome || outcome.error().code != ErrorCode::kInsufficientFunds) return describe(outcome);
    const ErrorDetails& details = *outcome.error().details;
    return *details.party + " has " + decimal(*details.available).normalized().to_string() + " " +
           *details.symbol;
  }

  // A sharded store guards only the buyer, and takes an atomic batch of one buyer only.
  static std::string unless_sharded(const std::string& outcome) {
    return GetParam().is_sharded ? "unsupported" : outcome;
  }
};

}  // namespace orderbase

#define MONEY_SUITE(Suite)     \
  using Suite = MoneyContract; \
  ON_EVERY_STORE(Suite)
