#include "importer/mapping/column_kinds.h"

#include <algorithm>
#include <array>
#include <optional>

#include "importer/mapping/column_names.h"
#include "importer/values/cells.h"

namespace orderbase::importer {
namespace {

// A Heading::word matches if it equals one of `whole`, or if it contains one of `parts` and none of
// `unless`.
struct KindWords {
  std::optional<ColumnKind> kind;  // none for a column that is not about the order's money
  std::string_view parts;
  std::string_view unless;
  std::string_view whole;
};

// The first matching row wins.
constexpr auto kKindWords = std::to_array<KindWords>({
    {std::nullopt,
     "converted exchangerate payout dispute risk review subscription member customerstatus "
     "accountstatus addressstatus marital taxstatus emailstatus stockstatus syncstatus lifetime "
     "spent policy deadline eligib refundable cancellable cancelable freecancel prepaid postpaid "
     "dinein eatin"},
    {std::nullopt,
     "terms method funding cardtype cardbrand tender paymenttype paidby paidwith paidto paidvia "
     "zahlungsart 方式",
     "status paidtodate"},
    {ColumnKind::kShipment, "fulfil"},
    {ColumnKind::kCancellation, "cancel void deleted storn annul anula 取消 作废 关闭 キャンセル",
     "fee amount qty quantity avoid 金额"},
    {ColumnKind::kRefund, "refund returned erstatt rembours reembols 退款 返金",
     "tax ship fee qty quantity status 状态"},
    {ColumnKind::kBalanceDue,
     "balancedue amountdue dueamount openbalance openamount balanceowed balanceowing amountowing "
     "outstanding "
     "remaining unpaid offenerbetrag restbetrag resteàpayer saldopendiente 未付 欠款",
     "date qty quantity days credit gift stock"},
    {ColumnKind::kStatus,
     "status statut estado stato situação 状态 状態 ステータス 상태 статус paymentstate "
     "transactionstate invoicestate 状況 outcome",
     "", "état etat result"},
    {ColumnKind::kCurrency, "currency währung waehrung devise moneda moeda valuta 币 通貨",
     "fee commission settle base home amount price rate 金额", "ccy curr"},
    {ColumnKind::kDirection,
     "direction debitcredit creditdebit drcr crdr sollhaben balanceimpact afbij 收支 借贷 方向", "",
     "dc cd sh inout side sign flow"},
    {ColumnKind::kFinalTotal, "incl withtax aftertax taxful ttc brutto 含税 价税合计",
     "price subtotal 单价 不含"},
    {ColumnKind::kFinalTotal,
     "afterdiscount aftercoupon withship withpostage withvat incvat inctax +tax +vat +ship plustax "
     "plusvat plusship nachrabatt mitversand mitmwst 折后 含运费",
     "price preis unit subtotal 价"},
    {ColumnKind::kFinalTotal,
     "totalprice+ totalpricewith totalpriceafter totalpriceinc total+ totalplus totaland total& "
     "totalwith total(with totalafter total(after totalinc "
     "total(inc totalless amount+ amountwith amountafter discountedtotal gesamtmit summemit "
     "finalprice finalcost endpreis endbetrag prixfinal preciofinal",
     "subtotal without withh withdraw income fee commission"},
    {ColumnKind::kTotal, "", "", "totalcost costtotal ordercost ordertotalcost"},
    {std::nullopt,
     "subtotal excl beforetax pretax taxless taxable totalht weight profit margin "
     "netto nettotal totalnet netamount netsales ordernet 不含 利润",
     "", "net"},
    {ColumnKind::kDiscount, "discount coupon rabatt remise descuento sconto 优惠 折扣"},
    {ColumnKind::kCharge,
     "tax vat mwst tva impuesto imposto ship postage freight versand fraisdeport envío fee "
     "surcharge tip gratuity 税 运费 邮费 手续费 服务费",
     "account tipo", "iva btw gst delivery handling"},
    {ColumnKind::kBalance, "balance saldo", "account"},
    {std::nullopt,
     "commission cost quantity qty count points msrp listprice retail original adjusted 成本 余额 "
     "数量 积分 原价",
     "account"},
    {ColumnKind::kPayment,
     "paid captured paymentreceived zahlungseingang paymentdate paymenttime datepayment "
     "amountreceived receivedamount settled "
     "bezahlt zahlungsdatum payé paiement pagado fechadepago pagato betaald 付款时间 支付时间 "
     "付款日期 支付日期 "
     "实际支付 实付 实收 已付 入金日"},
    {ColumnKind::kFinalTotal,
     "owed charged collected grandtotal finaltotal finalamount payable gesamt 应付 合計",
     "allowed followed"},
    {ColumnKind::kTotal,
     "total amount gross sales revenue proceeds betrag summe montant importe importo bedrag valor "
     "金额 金額 合计 总价 总额 сумма",
     "unit person rep channel id number record date code", "sum value"},
});

std::optional<ColumnKind> kind_of(std::string_view word) {
  for (const auto& [kind, parts, unless, whole] : kKindWords) {
    if (!is_among(word, whole) && (!has_any_of(word, parts) || has_any_of(word, unless))) continue;
    const bool is_about_shipping =
        has_any_of(
            word,
            "ship deliver dispatch track versand liefer livraison envío 物流 发货 配送 発送") &&
        !has_any_of(word, "pay zahl 支付 付款");
    if (kind == ColumnKind::kStatus && is_about_shipping) return ColumnKind::kShipment;
    // "Shipping incl. VAT" is a charge, not a total.
    if (kind == ColumnKind::kFinalTotal && word.starts_with("ship")) return ColumnKind::kCharge;
    if (kind == ColumnKind::kFinalTotal && word.starts_with("discountinc"))
      return ColumnKind::kDiscount;
    return kind;
  }
  const bool names_a_payment =
      has_any_of(word, "transaction txn payment charge trade receipt 交易 流水 支付");
  const bool names_an_id = word.ends_with("id") || word.ends_with("no") || word.ends_with("nr") ||
                           has_any_of(word, "number reference hash 号");
  if (is_among(word, "id uuid guid txid") || (names_a_payment && names_an_id))
    return ColumnKind::kId;
  return ColumnKind::kUnknown;
}

}  // namespace

bool is_ignored(std::size_t column, const Layout& layout, const UserOptions& user_options) {
  return std::ranges::any_of(user_options.ignored, [&](const std::string& name) {
    const Result<std::size_t> named =
        find_column(layout, name, "--ignore", layout.columns[column].of_item);
    return named && *named == column;
  });
}

std::vector<ExaminedColumn> columns_to_examine(const Layout& layout, const Mapping& mapping,
                                               const UserOptions& user_options) {
  std::vector<ExaminedColumn> examined;
  if (mapping.is_own_export()) return examined;
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    const Column& column = layout.columns[i];
    const bool is_free = std::ranges::binary_search(mapping.other_columns(), i) ||
                         std::ranges::binary_search(mapping.other_item_columns(), i) ||
                         (column.is_nested && !mapping.reads(i)) ||
                         mapping.origin(Field::kType).column == i;
    if (!is_free || !column.has_text || is_ignored(i, layout, user_options)) continue;
    const std::optional<ColumnKind> kind = kind_of(Heading::parse(column.heading).word);
    // If the order has its own amount, only a refund column of its items can change the money.
    if (kind && (!column.of_item || !mapping.has(Field::kAmount) || kind == ColumnKind::kRefund))
      examined.push_back({i, *kind});
  }
  std::ranges::stable_sort(examined, std::greater(), [](const ExaminedColumn& one) {
    return one.kind == ColumnKind::kUnknown ? 0 : (one.kind == ColumnKind::kTotal ? 1 : 2);
  });
  return examined;
}

}  // namespace orderbase::importer
