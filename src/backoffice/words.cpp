#include "backoffice/words.h"

#include <algorithm>
#include <stdexcept>

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include "base/bytes.h"
#include "base/text.h"
#include "json/document.h"

namespace orderbase::backoffice {
namespace {

void append_values(json::Value value, std::string& text) {
  if (value.type() == json::Type::kString || value.type() == json::Type::kNumber)
    text.append(value.text()).push_back(' ');
  for (const json::Value inner : value) append_values(inner, text);
}

void append_detail(std::string_view detail, std::string& text) {
  if (detail.empty()) return;
  const Result<json::Document> document = json::Document::parse(detail);
  if (!document) throw MalformedBytes("a detail is not JSON");
  append_values(document->root(), text);
}

std::string folded_by_unicode(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* rules = icu::Normalizer2::getNFKCCasefoldInstance(status);
  if (rules == nullptr) throw std::runtime_error(u_errorName(status));
  std::string folded;
  // Unicode's rules keep the four i's of Turkish apart, which no case-blind search expects.
  rules->normalize(icu::UnicodeString::fromUTF8(text), status)
      .findAndReplace(u"i\u0307", u"i")
      .findAndReplace(u"\u0131", u"i")
      .toUTF8String(folded);
  return folded;
}

}  // namespace

std::string folded_words(std::string_view text) {
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  std::string words = is_ascii ? lower_case(text) : folded_by_unicode(text);
  std::ranges::replace_if(
      words, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
  return words;
}

std::string folded_words(const Order& order) {
  std::string text = order.ref.value_or("") + ' ';
  for (const Item& item : order.items) {
    text.append(item.name.value_or("")).push_back(' ');
    append_detail(item.detail, text);
  }
  append_detail(order.detail, text);
  return folded_words(text);
}

std::string folding_version() {
  return "Unicode " U_UNICODE_VERSION;
}

}  // namespace orderbase::backoffice
