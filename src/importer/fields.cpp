#include "importer/fields.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "importer/cells.h"

namespace orderbase::importer {
namespace {

constexpr std::array<FieldInfo, kFieldCount> kFields{{
    {Field::kRef, "ref", Kind::kIdentifier, "",
     "ref order orderid orderno ordernum ordernumber orderref orderreference invoice invoiceid "
     "invoiceno invoicenumber 订单号 订单编号 订单id 单号",
     "id reference transactionid tradeid receiptno receiptnumber 交易单号 交易订单号 交易号 "
     "流水号"},
    {Field::kBuyer, "buyer", Kind::kIdentifier, "guest",
     "buyer buyerid customer customerid customerno customernumber client clientid userid payer "
     "买家 买家id 买家会员名 客户 客户id 客户编号 用户id 会员id",
     "email customeremail buyeremail customername buyername user username 客户名称 用户 用户名"},
    {Field::kSeller, "seller", Kind::kIdentifier, "shop",
     "seller sellerid merchant merchantid shopid storeid payee 卖家 卖家id 商家 商家id 商户 商户号 "
     "店铺id",
     "sellername merchantname shop shopname store storename 店铺 店铺名称 商家名称"},
    {Field::kType, "type", Kind::kText, "", "type ordertype 订单类型",
     "transactiontype 类型 交易类型"},
    {Field::kSymbol, "symbol", Kind::kText, "", "symbol currency currencycode ccy 币种 货币",
     "asset coin"},
    {Field::kAmount, "amount", Kind::kNumber, "",
     "amount total totalamount ordertotal orderamount grandtotal 金额 总金额 订单金额 订单总额 "
     "交易金额 实付金额",
     "totalprice 总价"},
    {Field::kStatus, "status", Kind::kText, "completed", "status orderstatus 状态 订单状态",
     "financialstatus paymentstatus 交易状态 支付状态"},
    {Field::kRefunded, "refunded", Kind::kNumber, "",
     "refunded refundedamount refundamount amountrefunded 退款金额", ""},
    {Field::kCreatedAt, "created_at", Kind::kTime, "",
     "createdat created createddate createdtime createtime date time datetime timestamp orderdate "
     "ordertime orderedat placedat invoicedate purchasedate transactiondate 下单时间 下单日期 "
     "创建时间 订单创建时间 订单时间 订单日期 交易时间 日期 时间",
     "paidat paymentdate 付款时间 支付时间"},
    {Field::kUpdatedAt, "updated_at", Kind::kTime, "",
     "updatedat updatetime modifiedat lastmodified 更新时间 修改时间", ""},
    {Field::kItemSku, "item.sku", Kind::kText, "",
     "sku itemsku lineitemsku productsku stockcode productcode itemcode 商品编码 商品编号 货号",
     "productid 商品id"},
    {Field::kItemName, "item.name", Kind::kText, "",
     "itemname lineitemname productname producttitle 商品名称 商品标题 品名",
     "item product description 商品"},
    {Field::kItemQuantity, "item.quantity", Kind::kNumber, "",
     "quantity qty itemquantity lineitemquantity quantityordered 数量 商品数量 购买数量", "units"},
    {Field::kItemPrice, "item.price", Kind::kNumber, "",
     "price unitprice itemprice lineitemprice priceeach 单价 商品单价 价格", ""},
    {Field::kItemTotal, "item.total", Kind::kNumber, "",
     "linetotal lineamount itemtotal lineitemtotal 小计", ""},
    {Field::kItemRefunded, "item.refunded", Kind::kNumber, "",
     "linerefund linerefunded itemrefund itemrefunded", ""},
}};

static_assert(std::ranges::all_of(kFields, [](const FieldInfo& info) {
  return &info == &kFields[static_cast<std::size_t>(info.field)];
}));

}  // namespace

std::span<const FieldInfo> all_fields() {
  return kFields;
}

const FieldInfo& info_of(Field field) {
  return kFields[static_cast<std::size_t>(field)];
}

Result<Field> field_named(std::string_view name) {
  std::vector<std::string_view> known;
  for (const FieldInfo& info : kFields) {
    if (info.name == name) return info.field;
    known.push_back(info.name);
  }
  return Error{ErrorCode::kInvalidParameter, fmt::format("{} is not a field. The fields are {}",
                                                         excerpt(name), fmt::join(known, ", "))};
}

bool is_among(std::string_view column, std::string_view names) {
  constexpr std::string_view kPunctuation = " _-.#:\r\n";
  std::string bare = lower_case(column);
  std::erase_if(bare, [&](char c) { return kPunctuation.find(c) != std::string_view::npos; });
  return !bare.empty() &&
         fmt::format(" {} ", names).find(fmt::format(" {} ", bare)) != std::string::npos;
}

}  // namespace orderbase::importer
