#include "backoffice/amount_key.h"

#include <algorithm>

namespace orderbase::backoffice {

// A byte for the sign and the number of whole digits, and then the digits.
std::string amount_key(const Decimal& amount) {
  constexpr int kZero = 0x80;
  std::string digits = amount.to_string();
  digits.erase(0, digits.find_first_not_of("-0"));
  const int whole = static_cast<int>(std::min(digits.find('.'), digits.size()));
  std::erase(digits, '.');
  digits.erase(digits.find_last_not_of('0') + 1);
  const auto head = static_cast<char>(kZero + amount.sign() * (whole + 1));
  if (amount.sign() >= 0) return head + digits;
  for (char& digit : digits) digit = static_cast<char>('0' + '9' - digit);
  return head + digits + '\xff';  // so that -1.2 follows -1.25
}

}  // namespace orderbase::backoffice
