#include "kv/sums.h"

#include <algorithm>

#include "base/bytes.h"

namespace orderbase::kv {

void Sums::add(std::uint64_t index, std::int64_t value) {
  if (terms_.empty() || terms_.back().index < index) return terms_.push_back({index, value});
  const auto term = std::ranges::lower_bound(terms_, index, {}, &Term::index);
  if (term->index == index) {
    __builtin_add_overflow(term->value, value, &term->value);
  } else {
    terms_.insert(term, {index, value});
  }
}

void Sums::add_encoded(std::string_view bytes) {
  std::uint64_t index = 0;
  for (ByteReader in(bytes); !in.at_end();) {
    index += in.varint();
    add(index, in.signed_varint());
  }
}

std::string Sums::encoded() const {
  std::string bytes;
  ByteWriter out(bytes);
  std::uint64_t before = 0;
  for (const auto& [index, value] : terms_) {
    if (value == 0) continue;
    out.varint(index - before);
    out.signed_varint(value);
    before = index;
  }
  return bytes;
}

}  // namespace orderbase::kv
