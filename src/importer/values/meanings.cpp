#include "importer/values/meanings.h"

#include <algorithm>
#include <array>
#include <string>

#include <unicode/unistr.h>

#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

struct MeaningWords {
  Meaning meaning;
  std::string_view whole;  // case-folded, without spaces, hyphens and underscores
  std::string_view parts;  // matched anywhere, as in "Cancelled by buyer"
};

// Earlier rows win, so "unpaid" does not match "paid", and "refund failed" does not match "refund".
constexpr auto kMeaningWords = std::to_array<MeaningWords>({
    {Meaning::kNone, "", "spending depending refundable"},
    {Meaning::kYes, "true t yes y 1 x ja oui si sí sim wahr vrai 是 はい да", ""},
    {Meaning::kNo, "false f no n 0 nein non não falsch faux 否 いいえ нет", ""},
    {Meaning::kNoMoney,
     "memo invoicesent invoicereceived requestsent requestreceived authorization authorisation "
     "generalauthorization quote quotation estimate proforma proformainvoice angebot 不计收支 "
     "中性交易",
     ""},
    {Meaning::kPaid,
     "paid complete completed succeeded success successful settled captured cleared approved "
     "filled bezahlt abgeschlossen payé payée pagado pagada pago "
     "pagato betaald 已付款 已支付 已完成 оплачен",
     "partiallyrefunded partialrefund 部分退款 交易成功 支付成功 支払い済 支払済 入金済"},
    {Meaning::kShipped, "shipped delivered fulfilled 已发货", ""},
    {Meaning::kCancelled,
     "void voided denied reversed reverted deleted abandoned blocked error fail uncollectible "
     "aborted "
     "returned 已关闭",
     "cancelled canceled failed declined rejected expired storniert fehlgeschlagen abgelehnt "
     "annulé échoué refusé cancelad anulad rechazad annullat geannuleerd 取消 交易关闭 失败 作废 "
     "キャンセル 취소 отмен"},
    {Meaning::kUnpaid,
     "draft due overdue pastdue authorized authorised uncaptured incomplete offen ausstehend "
     "enattente pendiente pendente",
     "pending unpaid notpaid awaitingpayment esperandopago onhold requirespayment unbezahlt "
     "nichtbezahlt impayé "
     "未付 待付 未支付 待支付 等待买家付款 未入金 未払 未決済 入金待 미결제 неоплачен"},
    {Meaning::kRefunded, "chargedback",
     "refunded erstattet remboursé reembolsado rimborsato 已退款 全额退款 退款成功"},
    {Meaning::kRefund, "return returns creditnote creditmemo gutschrift retoure avoir",
     "refund chargeback reversal erstattung rückzahlung remboursement reembolso devolución "
     "rimborso 退款 退货 返金"},
    {Meaning::kMoneyIn,
     "credit cr crdt in incoming inflow income deposit received receive moneyin sell sold haben "
     "eingang einnahme crédit crédito ingreso entrada bij 收入 收 贷 转入 存入 卖出 入金 입금",
     ""},
    {Meaning::kMoneyOut,
     "debit dr dbit out outgoing outflow expense withdrawal withdraw sent send moneyout buy bought "
     "payout soll ausgang ausgabe lastschrift débit débito gasto saída af 支出 支 借 转出 支取 "
     "买入 "
     "出金 출금",
     ""},
});

constexpr auto kNegations =
    std::to_array<std::string_view>({"not", "notyet", "notbeen", "never", "no", "non", "un",
                                     "nicht", "keine", "pas", "niet", "não", "не", "未", "无"});

constexpr std::string_view kWordBreaks = " -_.,";

std::string without_breaks(std::string text) {
  std::erase_if(text, [](char c) { return kWordBreaks.find(c) != std::string_view::npos; });
  return text;
}

Meaning plain_meaning(std::string_view word) {
  if (word.empty()) return Meaning::kNone;
  const auto* found = std::ranges::find_if(kMeaningWords, [&](const MeaningWords& words) {
    return is_among(word, words.whole) || has_any_of(word, words.parts);
  });
  return found == kMeaningWords.end() ? Meaning::kNone : found->meaning;
}

bool starts_with_any_of(std::string_view text, std::string_view words) {
  for (std::size_t size = 1; size <= text.size(); ++size) {
    if (is_among(text.substr(0, size), words)) return true;
  }
  return false;
}

// Returns kNone unless the text is a negation followed directly by a known word.
Meaning negated_meaning(std::string_view text) {
  for (const std::string_view negation : kNegations) {
    if (!text.starts_with(negation)) continue;
    const std::string_view rest = text.substr(negation.size());
    for (const auto& [meaning, whole, parts] : kMeaningWords) {
      if (!starts_with_any_of(rest, whole) && !starts_with_any_of(rest, parts)) continue;
      if (meaning == Meaning::kPaid) return Meaning::kUnpaid;
      if (meaning == Meaning::kCancelled || meaning == Meaning::kRefunded ||
          meaning == Meaning::kRefund)
        return Meaning::kNotUndone;
    }
  }
  return Meaning::kNone;
}

}  // namespace

Meaning meaning_of(std::string_view cell) {
  // pandas writes a column of flags as 0.0 and 1.0.
  if (is_among(cell, "0.0 1.0")) cell.remove_suffix(2);
  std::string text;
  icu::UnicodeString::fromUTF8({cell.data(), static_cast<int>(cell.size())})
      .foldCase()
      .toUTF8String(text);
  for (std::size_t start = 0; start < text.size(); ++start) {
    if (start > 0 && kWordBreaks.find(text[start - 1]) == std::string_view::npos) continue;
    const Meaning negated = negated_meaning(without_breaks(text.substr(start)));
    if (negated == Meaning::kNone) continue;
    // "Cancelled, no refund" is cancelled.
    const Meaning before = plain_meaning(without_breaks(text.substr(0, start)));
    return before == Meaning::kCancelled || before == Meaning::kRefunded ? before : negated;
  }
  return plain_meaning(without_breaks(text));
}

Result<bool> read_flag(std::string_view cell, std::string_view field) {
  if (cell == "true" || cell == "false") return cell == "true";
  const Meaning meaning = meaning_of(cell);
  if (meaning == Meaning::kYes || meaning == Meaning::kNo) return meaning == Meaning::kYes;
  return bad_value(field, cell, "is not true or false");
}

}  // namespace orderbase::importer
