#include "importer/mapping/fields.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <fmt/format.h>

namespace orderbase::importer {
namespace {

constexpr std::array<FieldInfo, kFieldCount> kFields{{
    {Field::kRef, "ref", FieldType::kIdentifier, "",
     "ref order orderid orderno ordernr ordernum ordernumber orderref orderreference amazonorderid "
     "invoice invoiceid invoiceno invoicenumber 订单号 订单编号 订单id 单号",
     "id reference referenceno referencenumber transactionid transactionno txid txnid tradeid "
     "paymentid chargeid receiptno receiptnumber 交易单号 交易订单号 交易号 流水号 交易流水号"},
    {Field::kBuyer, "buyer", FieldType::kIdentifier, "guest",
     "buyer buyerid buyerusername customer customerid customerno customernumber client clientid "
     "userid payer fromaddress 买家 买家id 买家会员名 客户 客户id 客户编号 用户id 会员id 付款方",
     "email emailaddress customeremail buyeremail billingemail fromemailaddress customername "
     "buyername user username sender 客户名称 用户 用户名 买家昵称"},
    {Field::kSeller, "seller", FieldType::kIdentifier, "shop",
     "seller sellerid merchant merchantid shopid storeid payee toaddress 卖家 卖家id 商家 商家id "
     "商户 商户号 店铺id 收款方",
     "sellername merchantname shop shopname store storename toemailaddress 店铺 店铺名称 商家名称"},
    {Field::kType, "type", FieldType::kText, "", "type ordertype 订单类型",
     "transactiontype 类型 交易类型"},
    {Field::kSymbol, "symbol", FieldType::kText, "",
     "symbol currency currencycode ordercurrency ccy 币种 货币", "asset coin"},
    {Field::kAmount, "amount", FieldType::kNumber, "",
     "amount total totalamount ordertotal orderamount ordertotalamount grandtotal "
     "transactionamount 金额 总金额 订单金额 订单总额 交易金额 实付金额",
     "totalinclvat totalincvat totalincltax totalincludingtax "
     "totalprice amountpaid gross grossamount value ordervalue 总价 支付金额 付款金额 成交额"},
    {Field::kDebit, "debit", FieldType::kNumber, "", "", ""},
    {Field::kStatus, "status", FieldType::kText, "completed", "status orderstatus 状态 订单状态",
     "financialstatus paymentstatus transactionstatus 交易状态 支付状态 当前状态"},
    {Field::kRefunded, "refunded", FieldType::kNumber, "",
     "refunded refundedamount refundamount amountrefunded orderrefundamount 退款金额", ""},
    {Field::kCreatedAt, "created_at", FieldType::kTime, "",
     "createdat created createdon createddate createdtime createtime datecreated date time "
     "datetime timestamp orderdate ordertime orderedat placedat invoicedate purchasedate saledate "
     "transactiondate transactiontime tradedate tradetime 下单时间 下单日期 创建时间 订单创建时间 "
     "交易创建时间 订单时间 订单日期 交易时间 交易日期 成交时间 日期 时间",
     "paidat paymentdate bookingdate postingdate posteddate 付款时间 支付时间 记账日期"},
    {Field::kUpdatedAt, "updated_at", FieldType::kTime, "",
     "updatedat updatetime modifiedat datemodified lastmodified lastupdated lastupdateddate "
     "更新时间 修改时间 最近修改时间",
     ""},
    {Field::kItems, "items", FieldType::kJson, "", "items", ""},
    {Field::kDetail, "detail", FieldType::kJson, "", "detail", ""},
    {Field::kLegs, "legs", FieldType::kList, "", "", ""},
    {Field::kTags, "tags", FieldType::kList, "", "", ""},
    {Field::kHold, "hold", FieldType::kFlag, "", "", ""},
    {Field::kExpiresAt, "expires_at", FieldType::kTime, "", "", ""},
    {Field::kItemSku, "item.sku", FieldType::kText, "",
     "sku itemsku lineitemsku productsku stockcode productcode itemcode 商品编码 商品编号 货号",
     "productid 商品id"},
    {Field::kItemName, "item.name", FieldType::kText, "",
     "itemname itemtitle lineitemname productname producttitle 商品名称 商品标题 品名",
     "item product description 商品 商品说明"},
    {Field::kItemQuantity, "item.quantity", FieldType::kNumber, "",
     "quantity qty itemquantity lineitemquantity quantityordered quantitypurchased 数量 商品数量 "
     "购买数量",
     "units"},
    {Field::kItemPrice, "item.price", FieldType::kNumber, "",
     "price unitprice itemprice lineitemprice priceeach 单价 商品单价 价格", ""},
    {Field::kItemTotal, "item.total", FieldType::kNumber, "",
     "linetotal lineamount itemtotal lineitemtotal 小计", ""},
    {Field::kItemRefunded, "item.refunded", FieldType::kNumber, "",
     "linerefund linerefunded itemrefund itemrefunded", ""},
    {Field::kItemDetail, "item.detail", FieldType::kJson, "", "itemdetail", ""},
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

}  // namespace orderbase::importer
