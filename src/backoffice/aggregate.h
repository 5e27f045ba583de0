#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/decimal.h"

namespace orderbase::backoffice {

// Whether a value is added or subtracted.
enum class Sign : std::int8_t { kPlus = 1, kMinus = -1 };

inline Sign operator-(Sign sign) {
  return sign == Sign::kPlus ? Sign::kMinus : Sign::kPlus;
}

// A sum whose terms can be removed again. It counts its terms by scale, so that its value always
// has as many decimals as the most precise term that is left.
class Sum {
 public:
  void add(const Decimal& term, Sign sign);
  // Reads what encode() wrote.
  void add(ByteReader& in, Sign sign);
  void encode(ByteWriter& out) const;
  void clear();

  Decimal value() const;

 private:
  struct Terms {
    int scale;
    std::int64_t count;
  };

  void count_terms(int scale, std::int64_t count);

  Decimal total_;
  std::vector<Terms> terms_;  // of those that have decimals
};

// The count and the sums of one group of orders.
struct Aggregate {
  std::int64_t count = 0;
  Sum amount;
  Sum settled;
  Sum quantity;

  // Takes what encoded() gave.
  void add(std::string_view bytes, Sign sign);
  std::string encoded() const;
  void clear();
};

}  // namespace orderbase::backoffice
