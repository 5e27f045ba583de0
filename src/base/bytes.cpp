#include "base/bytes.h"

namespace orderbase {

void ByteReader::fail() {
  throw MalformedBytes("a stored value is malformed");
}

}  // namespace orderbase
