#include "store/embedded/kind.h"

#include <algorithm>

#include "base/text.h"

namespace orderbase::embedded {

std::string Kind::pool() const {
  return std::string(1, static_cast<char>(role)).append(type).append(kOtherSymbols).append(status);
}

TokenSet::TokenSet(const std::vector<std::string>& texts, const Phrasebook& book) {
  for (const std::string& text : texts) sorted_.push_back(book.token(text));
  std::ranges::sort(sorted_);
  sorted_.erase(std::unique(sorted_.begin(), sorted_.end()), sorted_.end());
}

bool TokenSet::contains(std::string_view token) const {
  constexpr std::size_t kFewTokens = 8;
  if (sorted_.size() > kFewTokens) return std::binary_search(sorted_.begin(), sorted_.end(), token);
  return std::ranges::any_of(sorted_,
                             [token](std::string_view own) { return same_short_text(own, token); });
}

std::string text_of(std::string_view token, const Phrasebook& book) {
  ByteReader in(token);
  return std::string(book.read(in));
}

}  // namespace orderbase::embedded
