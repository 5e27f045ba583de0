#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/text.h"
#include "store/embedded/phrasebook.h"

// The kind of an entry is what a query can choose it by: in a list a role and the tokens of type,
// symbol and status, and in the ledger Role::kLedger and the token of the symbol.
namespace orderbase::embedded {

enum class Role : std::uint8_t { kBuyer, kSeller, kBoth, kLedger };

struct Kind {
  // The token of the empty text, which is no symbol's.
  static constexpr std::string_view kOtherSymbols{"\0", 1};

  static Kind decode(std::string_view bytes) {
    ByteReader in(bytes);
    Kind kind{.role = static_cast<Role>(in.byte())};
    if (kind.role != Role::kLedger) kind.type = Phrasebook::skip(in);
    kind.symbol = Phrasebook::skip(in);
    kind.status = in.rest();
    return kind;
  }

  // Whether it stands for all the symbols that a summary does not name.
  bool is_pool() const { return same_short_text(symbol, kOtherSymbols); }
  // The bytes of the kind that would stand for this one.
  std::string pool() const;

  Role role;
  std::string_view type;
  std::string_view symbol;
  std::string_view status;
};

// The tokens of a filter's values. With none, every token matches.
class TokenSet {
 public:
  TokenSet() = default;
  TokenSet(const std::vector<std::string>& texts, const Phrasebook& book);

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

struct KindFilter {
  bool matches(const Kind& kind) const {
    return symbols.matches(kind.symbol) && matches_but_for_symbol(kind);
  }
  bool matches_but_for_symbol(const Kind& kind) const {
    return (side == Role::kBoth || kind.role == Role::kBoth || kind.role == side) &&
           types.matches(kind.type) && statuses.matches(kind.status);
  }

  Role side = Role::kBoth;  // which means either
  TokenSet types;
  TokenSet symbols;
  TokenSet statuses;
};

std::string text_of(std::string_view token, const Phrasebook& book);

}  // namespace orderbase::embedded
