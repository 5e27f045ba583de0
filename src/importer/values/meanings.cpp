#include "importer/values/meanings.h"

#include <algorithm>
#include <array>
#include <string>

#include <unicode/unistr.h>

#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

struct Words {
  Meaning meaning;
  std::string_view whole;  // case-folded, without spaces, hyphens and underscores
  std::string_view parts;  // of a short cell, as in "Cancelled by buyer"
};

// Earlier rows win, so "unpaid" is not paid and a failed refund is no refund.
constexpr auto kMeaningWords = std::to_array<Words>({
    {Meaning::kNone, "", "spending depending refundable norefund nonrefund"},
    {Meaning::kYes, "true t yes y 1 x ja oui si sí sim wahr vrai 是 はい да", ""},
    {Meaning::kNo, "false f no n 0 nein non não falsch faux 否 いいえ нет", ""},
    {Meaning::kNoMoney,
     "memo invoicesent invoicereceived requestsent requestreceived authorization authorisation "
     "generalauthorization quote quotation estimate proforma proformainvoice angebot 不计收支 "
     "中性交易",
     ""},
    {Meaning::kPaid,
     "paid complete completed succeeded success successful settled captured cleared approved "
     "filled shipped delivered fulfilled bezahlt abgeschlossen payé payée pagado pagada pago "
     "pagato betaald 已付款 已支付 已完成 已发货 оплачен",
     "partiallyrefunded partialrefund 部分退款 交易成功 支付成功"},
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
     "pending unpaid notpaid awaitingpayment onhold requirespayment unbezahlt nichtbezahlt impayé "
     "未付 待付 未支付 待支付 等待买家付款 未入金"},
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

}  // namespace

Meaning meaning_of(std::string_view cell) {
  std::string word;
  icu::UnicodeString::fromUTF8({cell.data(), static_cast<int>(cell.size())})
      .foldCase()
      .toUTF8String(word);
  std::erase_if(word, [](char c) { return c == ' ' || c == '-' || c == '_' || c == '.'; });
  if (word.empty()) return Meaning::kNone;
  const auto* found = std::ranges::find_if(kMeaningWords, [&](const Words& words) {
    return is_among(word, words.whole) || has_any_of(word, words.parts);
  });
  return found == kMeaningWords.end() ? Meaning::kNone : found->meaning;
}

}  // namespace orderbase::importer
