#include "importer/values/currencies.h"

#include <algorithm>
#include <array>
#include <set>
#include <string>

#include <unicode/ucurr.h>
#include <unicode/uenum.h>

#include "base/text.h"
#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

struct CurrencySign {
  std::string_view text;
  std::string_view codes;
};

// The first match wins, so a sign must come before its own prefixes.
constexpr auto kCurrencySigns = std::to_array<CurrencySign>({
    {"US$", "USD"},
    {"CA$", "CAD"},
    {"C$", "CAD"},
    {"AU$", "AUD"},
    {"A$", "AUD"},
    {"NZ$", "NZD"},
    {"HK$", "HKD"},
    {"NT$", "TWD"},
    {"MX$", "MXN"},
    {"S$", "SGD"},
    {"R$", "BRL"},
    {"$", "USD CAD AUD NZD HKD TWD MXN SGD BRL ARS CLP COP UYU DOP JMD TTD BBD BSD BZD FJD XCD"},
    {"€", "EUR"},
    {"£", "GBP EGP GIP"},
    {"CN¥", "CNY"},
    {"JP¥", "JPY"},
    {"¥", "CNY CNH RMB JPY"},
    {"￥", "CNY CNH RMB JPY"},
    {"元", "CNY CNH RMB TWD HKD"},
    {"RMB", "CNY CNH RMB"},
    {"円", "JPY"},
    {"₹", "INR"},
    {"Rs.", "INR PKR LKR NPR"},
    {"Rs", "INR PKR LKR NPR"},
    {"₩", "KRW"},
    {"₽", "RUB"},
    {"₺", "TRY"},
    {"₫", "VND"},
    {"฿", "THB"},
    {"₱", "PHP"},
    {"₪", "ILS"},
    {"₴", "UAH"},
    {"₦", "NGN"},
    {"₿", "BTC XBT"},
    {"zł", "PLN"},
    {"Kč", "CZK"},
    {"Ft", "HUF"},
    {"Rp", "IDR"},
    {"RM", "MYR"},
    {"Fr.", "CHF"},
    {"kr.", "DKK NOK SEK ISK"},
    {"kr", "DKK NOK SEK ISK"},
});

bool is_code(std::string_view text) {
  return text.size() >= 3 && std::ranges::all_of(text, [](char c) { return c >= 'A' && c <= 'Z'; });
}

std::set<std::string, std::less<>> all_iso_codes() {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUEnumerationPointer all(ucurr_openISOCurrencies(UCURR_ALL, &status));
  std::set<std::string, std::less<>> codes;
  while (const char* code = uenum_next(all.getAlias(), nullptr, &status)) {
    const std::u16string wide(code, code + 3);
    if (ucurr_getNumericCode(wide.c_str()) != 0) codes.emplace(code);
  }
  return codes;
}

}  // namespace

std::string_view take_currency(Scanner& in) {
  if (in.at_end() || is_digit(in.rest().front())) return {};
  Scanner ahead = in;
  if (const std::string_view code = ahead.letters(); is_code(code)) {
    in = ahead;
    return code;
  }
  const auto* sign =
      std::ranges::find_if(kCurrencySigns, [&](CurrencySign one) { return in.take(one.text); });
  return sign == kCurrencySigns.end() ? "" : sign->text;
}

bool may_be_in(std::string_view currency, std::string_view symbol) {
  if (currency.empty() || currency == symbol) return true;
  const std::string wanted = lower_case(symbol);
  const auto* sign = std::ranges::find(kCurrencySigns, currency, &CurrencySign::text);
  if (sign == kCurrencySigns.end()) {
    // A pair such as BTCUSDT is priced in one of its halves. USDT is not a pair that contains USD.
    const std::string code = lower_case(currency);
    return wanted.size() != code.size() + 1 && (wanted.starts_with(code) || wanted.ends_with(code));
  }
  return symbol.size() != 3 || !is_letter(symbol[0]) || is_among(wanted, lower_case(sign->codes));
}

bool is_iso_code(std::string_view text) {
  static const std::set<std::string, std::less<>> kCodes = all_iso_codes();
  return kCodes.contains(text);
}

std::string_view likeliest_code(std::string_view currency) {
  const auto* sign = std::ranges::find(kCurrencySigns, currency, &CurrencySign::text);
  return sign == kCurrencySigns.end() ? currency : sign->codes.substr(0, 3);
}

std::string_view code_of(std::string_view text) {
  for (const CurrencySign& sign : kCurrencySigns) {
    if (sign.text == text && sign.codes.size() == 3) return sign.codes;
  }
  if (!is_code(text)) return "";
  return is_iso_code(text) || is_among(text, "RMB CNH BTC XBT ETH USDT USDC") ? text : "";
}

}  // namespace orderbase::importer
