#pragma once

#include <string>

#include "base/decimal.h"

namespace orderbase::backoffice {

// Bytes that sort as the amounts do, and are equal for equal values.
std::string amount_key(const Decimal& amount);

}  // namespace orderbase::backoffice
