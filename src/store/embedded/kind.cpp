#include "store/embedded/kind.h"

#include <algorithm>

namespace orderbase::embedded {

std::string Kind::pool() const {
  return std::string(1, static_cast<char>(role)).append(type).append(kOtherSymbols).append(status);
}

TokenSet::TokenSet(const std::vector<std::string>& texts, const Phrasebook& book) {
  for (const std::string& text : texts) sorted_.push_back(book.token(text));
  std::ranges::sort(sorted_);
  sorted_.erase(std::unique(sorted_.begin(), sorted_.end()), sorted_.end());
}

std::string text_of(std::string_view token, const Phrasebook& book) {
  ByteReader in(token);
  return std::string(book.read(in));
}

}  // namespace orderbase::embedded
