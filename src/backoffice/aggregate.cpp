#include "backoffice/aggregate.h"

#include <algorithm>

namespace orderbase::backoffice {

void Sum::add(const Decimal& term, Sign sign) {
  total_ += sign == Sign::kPlus ? term : -term;
  if (term.scale() > 0) count_terms(term.scale(), static_cast<int>(sign));
}

void Sum::add(ByteReader& in, Sign sign) {
  const Decimal total = Decimal::decode(in);
  total_ += sign == Sign::kPlus ? total : -total;
  for (std::size_t left = in.count(); left > 0; --left) {
    const int scale = in.byte();
    count_terms(scale, static_cast<int>(sign) * in.signed_varint());
  }
}

void Sum::encode(ByteWriter& out) const {
  total_.encode(out);
  out.varint(terms_.size());
  for (const Terms& terms : terms_) {
    out.byte(terms.scale);
    out.signed_varint(terms.count);
  }
}

void Sum::clear() {
  total_ = Decimal();
  terms_.clear();
}

Decimal Sum::value() const {
  int scale = 0;
  for (const Terms& terms : terms_) scale = std::max(scale, terms.scale);
  return total_.scale() == scale ? total_ : total_.normalized() + Decimal(0, scale);
}

void Sum::count_terms(int scale, std::int64_t count) {
  const auto alike = std::ranges::find(terms_, scale, &Terms::scale);
  if (alike == terms_.end()) return terms_.push_back({scale, count});
  if ((alike->count += count) == 0) terms_.erase(alike);
}

void Aggregate::add(std::string_view bytes, Sign sign) {
  ByteReader in(bytes);
  count += static_cast<int>(sign) * in.signed_varint();
  for (Sum* sum : {&amount, &settled, &quantity}) sum->add(in, sign);
}

std::string Aggregate::encoded() const {
  std::string bytes;
  ByteWriter out(bytes);
  out.signed_varint(count);
  for (const Sum* sum : {&amount, &settled, &quantity}) sum->encode(out);
  return bytes;
}

void Aggregate::clear() {
  count = 0;
  for (Sum* sum : {&amount, &settled, &quantity}) sum->clear();
}

}  // namespace orderbase::backoffice
