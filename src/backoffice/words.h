#pragma once

#include <string>
#include <string_view>

#include "orders/order.h"

// The text that a search looks in. Words are separated by spaces, and are the same in any case,
// width or Unicode form.
namespace orderbase::backoffice {

std::string folded_words(std::string_view text);

// Those of its ref, its items' names, and the strings and numbers in its details.
std::string folded_words(const Order& order);

// Changes when folding may give other words.
std::string folding_version();

template <typename Visit>
void for_each_word(std::string_view words, const Visit& visit) {
  while (!words.empty()) {
    const std::string_view word = words.substr(0, words.find(' '));
    if (!word.empty()) visit(word);
    words.remove_prefix(word.size() < words.size() ? word.size() + 1 : word.size());
  }
}

}  // namespace orderbase::backoffice
