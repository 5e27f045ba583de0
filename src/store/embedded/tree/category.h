#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/text.h"
#include "store/embedded/log/dictionary.h"
#include "store/embedded/tree/node.h"

// An entry's category holds what a query can filter it by, other than time. For a list entry that
// is the party's role and the tokens of type, symbol and status. For a ledger entry or a hold it is
// Role::kLedger or Role::kHold, and the symbol's token.
namespace orderbase::embedded {

enum class Role : std::uint8_t { kBuyer, kSeller, kBoth, kLedger, kHold };

inline Section section_of(Role role) {
  if (role == Role::kLedger) return Section::kLedger;
  return role == Role::kHold ? Section::kHolds : Section::kList;
}

struct Category {
  // The token of the empty text, which no real symbol has.
  static constexpr std::string_view kOtherSymbols{"\0", 1};

  static Category decode(std::string_view bytes) {
    ByteReader in(bytes);
    Category category{.role = static_cast<Role>(in.byte())};
    if (section_of(category.role) == Section::kList) category.type = Dictionary::skip(in);
    category.symbol = Dictionary::skip(in);
    category.status = in.rest();
    return category;
  }

  // Whether it covers all the symbols that a summary does not name.
  bool is_catch_all() const { return same_short_text(symbol, kOtherSymbols); }
  // The encoded catch-all category that covers this one.
  std::string catch_all() const {
    return std::string(1, static_cast<char>(role))
        .append(type)
        .append(kOtherSymbols)
        .append(status);
  }

  Role role;
  std::string_view type;
  std::string_view symbol;
  std::string_view status;
};

// The tokens of a filter's values. With none, every token matches.
class TokenSet {
 public:
  TokenSet() = default;
  TokenSet(const std::vector<std::string>& texts, const Dictionary& dictionary) {
    for (const std::string& text : texts) sorted_.push_back(dictionary.token(text));
    std::ranges::sort(sorted_);
    sorted_.erase(std::unique(sorted_.begin(), sorted_.end()), sorted_.end());
  }

  bool matches(std::string_view token) const { return sorted_.empty() || contains(token); }
  std::span<const std::string> tokens() const { return sorted_; }

 private:
  bool contains(std::string_view token) const {
    constexpr std::size_t kFewTokens = 8;
    if (sorted_.size() > kFewTokens)
      return std::binary_search(sorted_.begin(), sorted_.end(), token);
    for (const std::string& own : sorted_) {
      if (same_short_text(own, token)) return true;
    }
    return false;
  }

  std::vector<std::string> sorted_;
};

struct CategoryFilter {
  bool matches(const Category& category) const {
    return symbols.matches(category.symbol) && matches_but_for_symbol(category);
  }
  bool matches_but_for_symbol(const Category& category) const {
    return (side == Role::kBoth || category.role == Role::kBoth || category.role == side) &&
           types.matches(category.type) && statuses.matches(category.status);
  }

  Role side = Role::kBoth;  // kBoth matches either side
  TokenSet types;
  TokenSet symbols;
  TokenSet statuses;
};

inline std::string text_of(std::string_view token, const Dictionary& dictionary) {
  ByteReader in(token);
  return std::string(dictionary.read(in));
}

}  // namespace orderbase::embedded
